package client

import "fmt"

// CommentNotice tells a model what those who approved an order wrote. It is empty if they wrote nothing.
func (o Order) CommentNotice() string {
	var told []string
	for _, a := range o.Approvals {
		if a.Comment != "" {
			told = append(told, fmt.Sprintf("%s approved this call, and commented: %q.", a.By, a.Comment))
		}
	}
	return sentences(told...)
}
