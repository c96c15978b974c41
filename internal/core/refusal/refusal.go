// Package refusal is the one shape of "no": a stable code for programs, and a
// sentence that tells a person or a model what to do next.
package refusal

import (
	"errors"
	"fmt"
)

// Code names a kind of refusal. Programs rely on these values.
type Code string

// The codes.
const (
	InvalidRequest   Code = "invalid_request"
	InvalidArguments Code = "invalid_arguments"
	InvalidPolicy    Code = "invalid_policy"
	UnknownTool      Code = "unknown_tool"
	CheckFailed      Code = "check_failed"
	Unauthenticated  Code = "unauthenticated"
	Forbidden        Code = "forbidden"
	NotFound         Code = "not_found"
	DigestMismatch   Code = "digest_mismatch"
	OverBudget       Code = "over_budget"
	MandateExceeded  Code = "mandate_exceeded"
	NotEligible      Code = "not_eligible"
	EffectUnresolved Code = "effect_unresolved"
	LimitRaised      Code = "limit_raised"
	LeaseLost        Code = "lease_lost"
	Held             Code = "held"
	AlreadyClaimed   Code = "already_claimed"
	CallMismatch     Code = "call_mismatch"
	KeyReused        Code = "idempotency_key_reused"
	Changed          Code = "precondition_failed"
	TooLarge         Code = "too_large"
	TooMany          Code = "too_many"
	Unavailable      Code = "unavailable"
	CommitUnknown    Code = "commit_unknown"
	Internal         Code = "internal"
)

// Status is the HTTP status that goes with the code, on every transport.
func (c Code) Status() int {
	switch c {
	case InvalidRequest:
		return 400
	case InvalidArguments, InvalidPolicy, UnknownTool, CheckFailed:
		return 422
	case Unauthenticated:
		return 401
	case Forbidden:
		return 403
	case NotFound:
		return 404
	case Changed:
		return 412
	case TooLarge:
		return 413
	case TooMany:
		return 429
	case Unavailable, CommitUnknown:
		return 503
	case Internal:
		return 500
	}
	return 409
}

// Error is a refusal.
type Error struct {
	Code   Code
	Detail string
	// Order is the order that stands in the way, if one does.
	Order string
	// Hold is set with the code Held.
	Hold string
	// Field names the input that is at fault, if one is, so that a form can show the detail beside it.
	Field string
}

// New makes a refusal. The detail should end by saying what to do.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// In names the input that is at fault.
func (e *Error) In(field string) *Error {
	e.Field = field
	return e
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }

// CodeOf returns an error's code: none for nil, and Internal for an error
// that is not a refusal.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Code
	}
	return Internal
}
