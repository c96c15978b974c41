package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

var base64URL = base64.RawURLEncoding.Strict()

// PasskeySite is the one site on which this service's passkeys work.
type PasskeySite struct{ Origin, RelyingParty string }

// PasskeySite is the public address, or localhost in place of a loopback one.
// It refuses any other that a browser would not let use a passkey.
func (s *Service) PasskeySite() (PasskeySite, error) {
	u, err := url.Parse(s.PublicURL)
	if err != nil {
		return PasskeySite{}, err
	}
	host, port := strings.ToLower(u.Hostname()), u.Port()
	address := net.ParseIP(host)
	switch {
	case host == "localhost" || address.Equal(net.IPv4(127, 0, 0, 1)) || address.Equal(net.IPv6loopback):
		host = "localhost"
	case address != nil || u.Scheme != "https":
		return PasskeySite{}, refusal.New(refusal.NotEligible, "A browser makes passkeys only for localhost or a name with HTTPS, and this service's address is %s. "+
			"Give it such a name, and start it with --public-url https://NAME.", s.PublicURL)
	}
	site := PasskeySite{Origin: u.Scheme + "://" + host, RelyingParty: host}
	if port != "" && port != map[string]string{"http": "80", "https": "443"}[u.Scheme] {
		site.Origin += ":" + port
	}
	return site, nil
}

// EnrolPasskey gives the caller a passkey.
func (c *Caller) EnrolPasskey(ctx context.Context, request client.PasskeyRequest) (passkey client.Passkey, _ error) {
	site, noSite := c.service.PasskeySite()
	_, badID := base64URL.DecodeString(request.ID)
	key, badKey := base64URL.DecodeString(request.PublicKey)
	if err := cmp.Or(decide.ToSignIn.Check(c.credential.Role), noSite, notBase64(badID, badKey)); err != nil {
		return passkey, err
	}
	_, token := NewToken(c.tenant.Name, "", "")
	enrol := command(c, decide.EnrolPasskey, decide.Enrolment{Hash: token.Hash, Subject: request.ID, RelyingParty: site.RelyingParty, PublicKey: key})
	enrol.Then = func(s *decide.State) { passkey = presentPasskey(s, s.Credential(token.ID())) }
	_, err := c.tenant.Ledger.Do(ctx, enrol)
	return passkey, err
}

func notBase64(faults ...error) error {
	if errors.Join(faults...) != nil {
		return refusal.New(refusal.InvalidRequest, "What the browser gave is not in base64url. Encode each part so, with no padding.")
	}
	return nil
}

// Passkeys lists the account's passkeys.
func (c *Caller) Passkeys(ctx context.Context) (client.PasskeyList, error) {
	return get(ctx, c, decide.ToReadAll, func(s *decide.State) client.PasskeyList {
		list := client.PasskeyList{Passkeys: []client.Passkey{}}
		for _, credential := range s.Credentials() {
			if credential.Passkey != nil {
				list.Passkeys = append(list.Passkeys, presentPasskey(s, credential))
			}
		}
		return list
	})
}

func presentPasskey(s *decide.State, c projections.Credential) client.Passkey {
	shown := client.Passkey{
		ID: c.ID, Name: c.Name, Fingerprint: c.Passkey.Fingerprint(), RelyingParty: c.Passkey.RelyingParty,
		CreatedAt: c.CreatedAt, Counts: s.PasskeyCounts(c.ID), Ended: !c.UsableAt(s.Now),
	}
	for _, change := range s.Changes() {
		if change.Waits() && change.Passkey == c.ID {
			shown.Change = change.Change
		}
	}
	return shown
}

// ChallengeForOrder is what the caller signs to approve an order.
func (c *Caller) ChallengeForOrder(ctx context.Context, id string, request client.ChallengeRequest) (client.Challenge, error) {
	return c.challenge(ctx, func(s *decide.State) (events.Statement, error) {
		return decide.ToSignOrder(s, c.actor(), id, request.Digest)
	})
}

// ChallengeForMandate is what the caller signs to approve a mandate.
func (c *Caller) ChallengeForMandate(ctx context.Context, id string, request client.ChallengeRequest) (client.Challenge, error) {
	return c.challenge(ctx, func(s *decide.State) (events.Statement, error) {
		return decide.ToSignMandate(s, c.actor(), id, request.Digest)
	})
}

func (c *Caller) challenge(ctx context.Context, toSign func(*decide.State) (events.Statement, error)) (challenge client.Challenge, _ error) {
	site, noSite := c.service.PasskeySite()
	_, err := c.read(ctx, decide.ToDecide, func(s *decide.State) error {
		statement, err := toSign(s)
		challenge = client.Challenge{Challenge: base64URL.EncodeToString(statement.Challenge()), RelyingParty: site.RelyingParty, ExpiresAt: statement.ExpiresAt}
		for _, key := range decide.SigningKeys(s, c.credential.Name) {
			if key.Passkey.RelyingParty == site.RelyingParty {
				challenge.Passkeys = append(challenge.Passkeys, key.Identity.Subject)
			}
		}
		if err = cmp.Or(err, noSite); err == nil && len(challenge.Passkeys) == 0 {
			return refusal.New(refusal.NotEligible, "You have no passkey for %s that counts. Add one on your own page, or see under Changes whether yours is still waiting.", site.RelyingParty)
		}
		return err
	})
	return challenge, err
}

// readSignature holds an assertion to this service's very origin. Any port of a host
// may ask for its passkeys, and an agent may be serving one of them.
func (s *Service) readSignature(request client.SignRequest) (*decide.Signature, error) {
	site, noSite := s.PasskeySite()
	signature := &decide.Signature{Subject: request.Passkey, Assertion: events.Assertion{ExpiresAt: request.ExpiresAt.UTC()}}
	var faults [3]error
	signature.ClientData, faults[0] = base64URL.DecodeString(request.ClientData)
	signature.AuthenticatorData, faults[1] = base64URL.DecodeString(request.AuthenticatorData)
	signature.Signature, faults[2] = base64URL.DecodeString(request.Signature)
	if err := cmp.Or(noSite, notBase64(faults[:]...)); err != nil {
		return nil, err
	}
	if signature.Origin() != site.Origin {
		return nil, refusal.New(refusal.Forbidden, "The signature was not made on a page of %s. Open the page there, and sign again.", site.Origin)
	}
	return signature, nil
}

// leadToPage adds an order's address to a refusal for want of a signature.
func (s *Service) leadToPage(err error, order string) error {
	if unsigned, is := errors.AsType[*decide.Unsigned](err); is {
		return refusal.New(unsigned.Refusal.Code, "%s: %s/orders/%s", strings.TrimSuffix(unsigned.Refusal.Detail, "."), s.PublicURL, order)
	}
	return err
}

// SignShown is [Caller.ApproveShown] with a signature.
func (c *Caller) SignShown(ctx context.Context, shown ShownApproval, request client.SignRequest) (_ *client.Order, err error) {
	if shown.signature, err = c.service.readSignature(request); err != nil {
		return nil, err
	}
	return c.ApproveShown(ctx, shown)
}

// SignOrder gives the caller's signed approval to the proposal with a digest.
func (c *Caller) SignOrder(ctx context.Context, id string, request client.SignRequest) (*client.Order, error) {
	signature, err := c.service.readSignature(request)
	if err = cmp.Or(decide.ToDecide.Check(c.credential.Role), err); err != nil {
		return nil, err
	}
	return c.change(ctx, id, command(c, decide.Approve, decide.Approval{Order: id, Digest: request.Digest, Signature: signature}))
}

// SignMandate gives the caller's signed approval to the terms with a digest.
func (c *Caller) SignMandate(ctx context.Context, id string, request client.SignRequest) (client.Mandate, error) {
	return c.signMandate(ctx, id, request, nil)
}

// SignShownMandate is [Caller.SignMandate] for a page, which showed the approvals of some people.
func (c *Caller) SignShownMandate(ctx context.Context, id string, request client.SignRequest, approvers []string) (client.Mandate, error) {
	return c.signMandate(ctx, id, request, &decide.ShownMandate{Approvers: approvers})
}

func (c *Caller) signMandate(ctx context.Context, id string, request client.SignRequest, shown *decide.ShownMandate) (client.Mandate, error) {
	signature, err := c.service.readSignature(request)
	if err = cmp.Or(decide.ToDecide.Check(c.credential.Role), err); err != nil {
		return client.Mandate{}, err
	}
	return c.decideMandate(ctx, id, command(c, decide.ApproveMandate, decide.MandateApproval{Mandate: id, Digest: request.Digest, Signature: signature, Shown: shown}))
}
