package dying

func init() { panic("before any test") }
