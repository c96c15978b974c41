package inbox

// own is what a person's own page shows.
type own struct {
}

func (v *visit) ownPage() error {
	var data own
	return v.show("me", page{Title: "Your sign-in", Section: "/me", Data: data})
}
