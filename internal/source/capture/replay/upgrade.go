package replay

import (
	"slices"

	"headwater/internal/source/capture/serverlog"
)

// adoptStatements moves to their routines the nested statements of a state of format 1,
// which kept them among the prepared ones. Their session may run them again unseen.
func (s *session) adoptStatements() {
	client := s.Running
	defer func() { s.Running = client }()
	s.Prepared = slices.DeleteFunc(s.Prepared, func(st *statement) bool {
		if st.Frame == "" {
			return false
		}
		s.Running = &running{}
		context := st.Frame + " statement 0"
		if st.Index == 0 {
			context = st.Frame
		}
		if frames := serverlog.Stack(context); len(frames) == 1 {
			if frames[0].Line = max(frames[0].Line, st.Index); st.Index == 0 {
				frames[0].Text = st.Text
			}
			st.Frame, st.Index = "", 0
			s.keep(s.locate(frames, true)[0].Innermost(), st)
		}
		return true
	})
}
