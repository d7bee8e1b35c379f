package answer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// RoutineDomain is the domain of a function or a procedure. It is no node of the graph,
// but it has uses. Its name ends in its argument types: shop.public.total(integer).
const RoutineDomain = "ROUTINE"

func isRoutine(name string) bool { return strings.HasSuffix(name, ")") }

// splitSignature returns a routine's qualified name, and its argument types in their brackets.
func splitSignature(signature string) (name, arguments string) {
	quoted := false
	for i, r := range signature {
		if r == '"' {
			quoted = !quoted
		} else if r == '(' && !quoted {
			return signature[:i], signature[i:]
		}
	}
	return signature, ""
}

// lastPart returns the last part of a qualified name, without its quotes.
func lastPart(name string) string {
	tails := Tails(name)
	part := tails[len(tails)-1]
	if len(part) > 1 && part[0] == '"' {
		return strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
	}
	return part
}

// subjects are what the names of a question about uses mean.
type subjects struct {
	starts []pgstore.Match
	// routines describe the starts that the store's objects do not.
	routines []gate.Table
}

// resolveAll finds objects, columns and routines. A routine's name without arguments
// means all of its overloads. An unknown name leaves the snapshot usable.
func resolveAll(ctx context.Context, r *pgstore.Reader, names []Name) (subjects, error) {
	var all subjects
	for _, name := range names {
		one, err := name.resolveWithRoutines(ctx, r)
		if err != nil {
			return subjects{}, err
		}
		all.starts, all.routines = append(all.starts, one.starts...), append(all.routines, one.routines...)
	}
	all.starts = Unique(all.starts)
	return all, nil
}

func (n Name) resolveWithRoutines(ctx context.Context, r *pgstore.Reader) (subjects, error) {
	var object pgstore.Match
	var failure error = &pgstore.ReadError{Kind: pgstore.ErrNotFound, Message: "no routine is named '" + n.Text + "'"}
	if !strings.EqualFold(n.Domain, RoutineDomain) {
		failure = r.Attempt(ctx, func(r *pgstore.Reader) (err error) {
			object, err = n.resolve(ctx, r)
			return err
		})
		// A bare word that is only some table's column is a poorer fit than a routine of that name.
		poorFit := object.Status == StatusDropped || object.Column != "" && len(Tails(n.Text)) == 1
		if n.Domain != "" || !poorFit && !errors.Is(failure, pgstore.ErrNotFound) {
			return subjects{starts: []pgstore.Match{object}}, failure
		}
	}
	routines, err := n.routines(ctx, r)
	if err != nil || len(routines.starts) > 0 {
		return routines, err
	}
	return subjects{starts: []pgstore.Match{object}}, failure
}

func (n Name) routines(ctx context.Context, r *pgstore.Reader) (found subjects, err error) {
	typedName, typedArguments := splitSignature(n.Text)
	candidates, err := r.RoutinesLike(ctx, strings.ReplaceAll(lastPart(typedName), `"`, `""`))
	if err != nil {
		return found, err
	}
	plain := strings.NewReplacer(`"`, "", " ", "")
	alike := func(a, b string) bool { return strings.EqualFold(plain.Replace(a), plain.Replace(b)) }
	var meanings []string
	for _, routine := range candidates {
		name, arguments := splitSignature(routine.Name)
		fits := slices.ContainsFunc(Tails(name), func(tail string) bool { return alike(tail, typedName) }) &&
			(typedArguments == "" || alike(arguments, typedArguments)) &&
			(n.Namespace == "" || n.Namespace == routine.Namespace)
		if !fits {
			continue
		}
		meanings = append(meanings, name+" (routine in namespace "+routine.Namespace+")")
		found.starts = append(found.starts,
			pgstore.Match{Object: routine.Name, Domain: RoutineDomain, Namespace: routine.Namespace, Status: "ACTIVE"})
		found.routines = append(found.routines, gate.Table{
			Scope:  gate.Scope{Namespace: routine.Namespace, Database: routine.Database},
			Object: routine.Name, Name: lastPart(name), Postgres: routine.Database != "",
		})
	}
	if meanings = Unique(meanings); len(meanings) > 1 {
		return subjects{}, &pgstore.ReadError{Kind: pgstore.ErrAmbiguous,
			Message: "'" + n.Text + "' is ambiguous: it may be " +
				strings.Join(meanings[:min(len(meanings), 20)], ", "),
			Hint: "Give more of the name, or give a namespace."}
	}
	return found, nil
}

// tables returns the routines, and the live objects of the starts and of further nodes.
func (s subjects) tables(ctx context.Context, r *pgstore.Reader, further []Node) ([]gate.Table, error) {
	tables, err := tablesOf(ctx, r, append(Each(s.starts, NodeOf), further...))
	return append(tables, s.routines...), err
}
