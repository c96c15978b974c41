package inbox

const pageSize = 50

// atCursor is this page's address with another cursor, or nothing without one.
func (v *visit) atCursor(cursor string) string {
	if cursor == "" {
		return ""
	}
	query := v.r.URL.Query()
	query.Set("cursor", cursor)
	return v.r.URL.Path + "?" + query.Encode()
}
