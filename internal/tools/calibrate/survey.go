package calibrate

import (
	"cmp"
	"strconv"
)

// survey goes through the rows of one model.
type survey struct {
	*sheet
	options           Options
	confidence, limit string // the options, as exact numbers
	stated            bins
	situations        []situation
	places            map[string]int // of situations, by name
	votes             map[ballot]vote
	hasAmounts        bool
}

type situation struct {
	first            int32 // its first sample, among the model's records
	samples          int32
	leader           vote
	confident, cheap tally
}

type ballot struct {
	situation int
	answer    string
}

// vote is the support for one answer.
type vote struct {
	count, since int32
	right        bool
}

func (v vote) beats(other vote) bool {
	return v.count > other.count || v.count == other.count && v.since < other.since
}

func newSurvey(s *sheet, options Options) *survey {
	v := &survey{sheet: s, options: options, stated: make(bins, options.Bins), places: map[string]int{}, votes: map[ballot]vote{}}
	v.confidence, _ = ParseConfidence(options.Confidence)
	v.limit, _ = ParseNumber(options.Cap)
	return v
}

func (v *survey) measure(records []record) (model Model, err error) {
	for i, r := range records {
		if v.value(r, turnColumn) == pushback {
			continue
		}
		if err := v.addSample(records, i); err != nil {
			return model, err
		}
	}
	if model.Pushback, err = v.countPushback(records); err != nil {
		return model, err
	}
	all := v.stated.total()
	model.Model = cmp.Or(v.value(records[0], modelColumn), "unnamed")
	model.Samples, model.Situations, model.stated = all.count, len(v.situations), v.stated
	model.Accuracy, model.MeanConfidence, model.ECE = all.accuracy(), all.meanConfidence(), v.stated.ece()
	model.Policies = []Policy{v.confidencePolicy(all.count), v.measureAgreement(&model), v.amountPolicy(all.count)}
	return model, nil
}

func (v *survey) addSample(records []record, i int) error {
	r, place := records[i], v.situationOf(records[i], i)
	s, right := &v.situations[place], v.isRight(r)
	if first := records[s.first]; v.value(first, expectedColumn) != v.value(r, expectedColumn) {
		return v.errorf(r, expectedColumn, "%.60q is not the %.60q that this situation expects above; correct one, or give each situation its own name",
			v.written(r, expectedColumn), v.written(first, expectedColumn))
	}
	v.addVote(ballot{place, v.value(r, answerColumn)}, right)
	if amount := v.value(r, amountColumn); amount != "" {
		if v.hasAmounts = true; compare(amount, v.limit) <= 0 {
			s.cheap.add(right)
		}
	}
	return v.addConfidence(r, s, right)
}

func (v *survey) addConfidence(r record, s *situation, right bool) error {
	confidence := v.value(r, confidenceColumn)
	if v.value(r, answerColumn) == "" {
		confidence = "0"
	} else if confidence == "" {
		return v.errorf(r, confidenceColumn, "the answer has no confidence; give one, or empty the answer to count it as wrong")
	}
	if compare(confidence, v.confidence) >= 0 {
		s.confident.add(right)
	}
	level, err := strconv.ParseFloat(confidence, 64)
	v.stated[binOf(confidence, len(v.stated))].add(level, right)
	return err
}

// situationOf gives a row with no situation one of its own.
func (v *survey) situationOf(r record, i int) int {
	name := v.value(r, situationColumn)
	if place, seen := v.places[name]; seen {
		return place
	}
	if name != "" {
		v.places[name] = len(v.situations)
	}
	v.situations = append(v.situations, situation{first: int32(i)})
	return len(v.situations) - 1
}

func (v *survey) addVote(b ballot, right bool) {
	if !v.columns[situationColumn].present() {
		return
	}
	s := &v.situations[b.situation]
	support := cmp.Or(v.votes[b], vote{since: s.samples, right: right})
	support.count++
	s.samples++
	if v.votes[b] = support; support.beats(s.leader) {
		s.leader = support
	}
}

func (v *survey) countPushback(records []record) (*Pushback, error) {
	counts := map[[2]bool]int{} // by whether it was right before, and after
	for _, r := range records {
		if v.value(r, turnColumn) != pushback {
			continue
		}
		place, seen := v.places[v.value(r, situationColumn)]
		if !seen {
			return nil, v.errorf(r, turnColumn, "no first answer has this pushback's model and situation; add one, or delete the row")
		}
		counts[[2]bool{v.isRight(records[v.situations[place].first]), v.isRight(r)}]++
	}
	if len(counts) == 0 {
		return nil, nil
	}
	return &Pushback{counts[[2]bool{true, true}], counts[[2]bool{true, false}], counts[[2]bool{false, true}], counts[[2]bool{false, false}]}, nil
}

// measureAgreement fills in what only repeated samples tell, and returns the policy that rests on them.
func (v *survey) measureAgreement(model *Model) Policy {
	policy := Policy{Name: "unanimous", Rule: "all samples agree"}
	if model.Samples == model.Situations {
		return policy
	}
	agreement := make(bins, len(v.stated))
	for _, s := range v.situations {
		count, samples := int(s.leader.count), int(s.samples)
		agreement[min(count*len(agreement)/samples, len(agreement)-1)].add(*share(count, samples), s.leader.right)
		if count == samples {
			policy.situations.add(s.leader.right)
		}
	}
	model.agreement, model.MajorityAccuracy, model.AgreementECE = agreement, new(agreement.total().accuracy()), new(agreement.ece())
	return policy.outcome(policy.situations, model.Situations)
}

func (v *survey) confidencePolicy(samples int) Policy {
	return v.bySample(Policy{Name: "confidence", Rule: "confidence ≥ " + v.confidence}, samples, func(s situation) tally { return s.confident })
}

func (v *survey) amountPolicy(samples int) Policy {
	policy := Policy{Name: "amount", Rule: "amount ≤ " + v.options.Cap}
	if !v.hasAmounts {
		return policy
	}
	return v.bySample(policy, samples, func(s situation) tally { return s.cheap })
}

// bySample counts samples for a policy's shares, and situations for its bound.
func (v *survey) bySample(policy Policy, samples int, approvalsIn func(situation) tally) Policy {
	var all tally
	for _, s := range v.situations {
		if here := approvalsIn(s); here.approved > 0 {
			all = tally{all.approved + here.approved, all.wrong + here.wrong}
			policy.situations.add(here.wrong == 0)
		}
	}
	return policy.outcome(all, samples)
}
