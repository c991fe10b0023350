"""Decides a claim about a routine."""

import z3
from claims import Claim, Sample, number
from machine import Failure, Library, Routine, Term, Trace, evaluate

# Z3's own count of its work, so that giving up does not depend on the machine's load.
EFFORT = 1_000_000_000


def model(sample: Sample) -> z3.ModelRef:
    """The sample as inputs."""
    inputs = z3.Model()
    for variable, value in sample:
        inputs.update_value(variable, number(value, variable.size()))
    return inputs


def solve(formula: Term) -> z3.ModelRef | None:
    """Inputs that satisfy `formula`, or None if there are none. No answer is a failure."""
    formula = z3.simplify(formula)
    if z3.is_false(formula):
        return None
    solver = z3.SolverFor("QF_BV")
    solver.set("rlimit", EFFORT)
    solver.add(formula)
    answer = solver.check()
    if answer == z3.unknown:
        raise Failure(f"the solver gave up: {solver.reason_unknown()}")
    return solver.model() if answer == z3.sat else None


class Dependencies:
    """The variables that each subterm mentions."""

    def __init__(self) -> None:
        self.known: dict[int, frozenset[int]] = {}
        self.bytes: dict[frozenset[int], list[Term]] = {}

    def of(self, root: Term) -> frozenset[int]:
        """The ids of `root`'s variables. Also files its 8-bit subterms by theirs, inner first."""
        stack: list[tuple[Term, list[Term] | None]] = [(root, None)]
        while stack:
            term, children = stack.pop()
            if term.get_id() in self.known:
                continue
            if children is None:
                children = term.children()
                stack += [(term, children), *((child, None) for child in children)]
                continue
            own = [term.get_id()] if term.decl().kind() == z3.Z3_OP_UNINTERPRETED else []
            found = frozenset(own).union(*(self.known[child.get_id()] for child in children))
            self.known[term.get_id()] = found
            if z3.is_bv(term) and term.size() == 8:
                self.bytes.setdefault(found, []).append(term)
        return self.known[root.get_id()]


class Proof:
    """One routine against one claim."""

    def __init__(self, library: Library, routine: Routine, claim: Claim) -> None:
        self.library, self.address, self.claim = library, library.find(routine), claim
        self.trace: Trace = library.execute(self.address, claim.call)

    def right_on(self, inputs: z3.ModelRef) -> bool:
        """Whether the CPU gives the claimed outputs. Either way it must agree with angr."""
        if not z3.is_true(inputs.eval(z3.And(self.claim.domain), model_completion=True)):
            raise Failure(f"these inputs are outside the domain: {inputs}")
        outputs = self.library.run(self.address, self.claim.call, inputs)
        if outputs != evaluate(self.trace.outputs, inputs):
            raise Failure(f"angr and the CPU disagree on {inputs}")
        return outputs == evaluate(self.claim.outputs, inputs)

    def rehearse(self) -> list[bool]:
        """Runs the samples. They show that the domain is not empty nor the claim constant."""
        samples = [model(sample) for sample in self.claim.samples]
        if len({tuple(evaluate(self.claim.outputs, inputs)) for inputs in samples}) < 2:
            raise Failure("every sample has the same outputs")
        return [self.right_on(inputs) for inputs in samples]

    def coarsened(self, differs: Term) -> Term:
        """A smaller formula that has a solution if the domain and `differs` have one.

        For each hint it finds a subterm of which the fact is proved, and puts in its place a new
        variable of which only the fact is known. It also drops parts of the domain. Both steps can
        only add solutions.
        """
        dependencies = Dependencies()
        dependencies.of(differs)
        domain = [(part, dependencies.of(part)) for part in self.claim.domain]
        lanes = [frozenset(v.get_id() for v in hint.inputs) for hint in self.claim.hints]
        hidden = frozenset.union(*lanes) - frozenset.intersection(*lanes)
        samples = [model(sample) for sample in self.claim.samples]

        replacements, facts = [], []
        for hint, lane in zip(self.claim.hints, lanes, strict=True):
            known = [part for part, variables in domain if variables & hidden <= lane]
            for term in reversed(dependencies.bytes.get(lane, [])):
                fact = hint.fact(term)
                likely = all(z3.is_true(inputs.eval(fact)) for inputs in samples)
                if likely and solve(z3.And(*known, z3.Not(fact))) is None:
                    stand_in = z3.FreshConst(term.sort())
                    replacements.append((term, stand_in))
                    facts.append(hint.fact(stand_in))
                    break
            else:
                raise Failure("the routine computes no byte that fits a hint")
        known = [part for part, variables in domain if not variables & hidden]
        return z3.And(*known, *facts, z3.substitute(differs, *replacements))

    def counterexample(self) -> z3.ModelRef | None:
        """Inputs on which the CPU was seen to break the claim, or None if there are none at all."""
        claim = self.claim
        cases = [[(v, number(value, v.size())) for v, value in case] for case in claim.cases]
        covered = z3.Or([z3.And([v == value for v, value in case]) for case in cases])
        if solve(z3.And(*claim.domain, z3.Not(covered))) is not None:
            raise Failure("the cases do not cover the domain")

        pairs = zip(self.trace.outputs, claim.outputs, strict=True)
        differs = z3.Or([got != expected for got, expected in pairs])
        if claim.hints and solve(self.coarsened(differs)) is None:
            return None
        wrong = z3.And(*claim.domain, differs)
        for case in cases:
            inputs = solve(z3.substitute(wrong, *case))
            if inputs is None:
                continue
            for variable, value in case:
                inputs.update_value(variable, value)
            if self.right_on(inputs):
                raise Failure(f"the CPU does not confirm the counterexample {inputs}")
            return inputs
        return None
