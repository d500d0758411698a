package simnet

import "slices"

// A Rule takes chosen messages off the network just before they would arrive,
// so it also catches those already on their way. Of several rules that match a
// message, the newest gets it.
type Rule struct {
	network *Network
	matches func(*Message) bool
	keeps   bool
	passes  bool
	held    []*Message
}

// Drop loses every message that matches, until the rule is stopped.
func (n *Network) Drop(matches func(*Message) bool) *Rule {
	return n.addRule(&Rule{network: n, matches: matches})
}

// Hold keeps every message that matches, until the rule is stopped. The calls
// that they belong to go on waiting.
func (n *Network) Hold(matches func(*Message) bool) *Rule {
	return n.addRule(&Rule{network: n, matches: matches, keeps: true})
}

// Copy lets every message that matches pass, and holds a duplicate of it.
func (n *Network) Copy(matches func(*Message) bool) *Rule {
	return n.addRule(&Rule{network: n, matches: matches, keeps: true, passes: true})
}

func (n *Network) addRule(rule *Rule) *Rule {
	n.rules = append(n.rules, rule)
	return rule
}

func (n *Network) intercept(m *Message) bool {
	for _, rule := range slices.Backward(n.rules) {
		if !rule.matches(m) {
			continue
		}
		if rule.keeps {
			rule.held = append(rule.held, m)
			m.meet(Held, "")
		} else {
			m.lose("the test dropped it")
		}
		if !rule.passes {
			return true
		}
	}
	return false
}

// Stop lets later messages pass. Those already held stay so.
func (r *Rule) Stop() {
	r.network.rules = slices.DeleteFunc(r.network.rules, func(other *Rule) bool { return other == r })
}

// Held returns how many messages the rule holds.
func (r *Rule) Held() int { return len(r.held) }

// Release stops the rule and sends its messages on. They arrive even over a link
// that has been cut since.
func (r *Rule) Release() {
	r.Stop()
	r.Repeat()
	r.held = nil
}

// Repeat sends a copy of each held message on, as Release would, and keeps them.
func (r *Rule) Repeat() {
	for _, m := range r.held {
		released := *m // a duplicate may share m
		released.released = true
		r.network.launch(&released, false)
	}
}

// Lose stops the rule and loses its messages, so that their calls fail.
func (r *Rule) Lose() {
	r.Stop()
	for _, m := range r.held {
		m.lose("the test dropped it")
	}
	r.held = nil
}
