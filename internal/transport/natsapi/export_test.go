package natsapi

import (
	"slices"
	"testing"
)

// AnswerAlso has the APIs that a test starts give an answer at one more subject. The test may not be parallel.
func AnswerAlso(t *testing.T, subject string, answer any) {
	usual := endpoints
	t.Cleanup(func() { endpoints = usual })
	endpoints = append(slices.Clone(usual), serves(subject, subject, func(call, struct{}) (any, error) { return answer, nil }))
}
