(** One link in a chain of calls: a value that is fresh at one call, and that the input of the next must match.

    Each forward event has a [value], which its answer makes uniform, and each input has a [key]. An event
    [clashes] if it matches a value or a key by chance. Without clashes, values are distinct. And an edge whose key
    matches the value of an event p was asked forwards, and after p. So it knew its [parent] p before its answer. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Security Probability Birthday History.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Notation history := (seq (pi_query * block)).
Notation event := (history * (pi_query * block))%type.

Section Links.
Variables (alike : rel half) (value : event -> half) (key : block -> half).
Implicit Types (h : history) (e p : event).

Definition leads p (X : block) := forwards p && alike (value p) (key X).
Definition clashes e :=
  if forwards e then has (fun p => forwards p && alike (value e) (value p)) (earlier e)
                     || has (fun p => alike (value e) (key (source p))) (e :: earlier e)
  else has (leads^~ (source e)) (earlier e).
Definition parent h (X : block) : event := head ([::], (false, false, X, X)) [seq p <- events h | leads p X].

Hypothesis alikeC : symmetric alike.

Lemma Pr_clashes (eps : Q) h q : (0 <= eps)%R ->
  (forall b X z, Pr (fun y => alike (value (h, (b, false, X, y))) z) <= eps)%R ->
  (forall z, Pr (fun X => alike (key X) z) <= eps)%R ->
  (Pr (fun y => clashes (h, (q, y))) <= (2 * size h).+1%:R * eps)%R.
Proof.
move=> pos fresh spread; rewrite -(size_events h); case: q => -[b []] X.
  apply: le_trans (Pr_has_le (r := events h) (a := leads) (eps := eps) _) _.
    by move=> p _; apply: le_trans (spread (value p)); apply: Pr_le => y /andP[_]; rewrite alikeC.
  by rewrite ler_wpmul2r // ler_nat ltnW // ltnS leq_pmull.
rewrite mul2n -addnn -addnS natrD mulrDl; apply: le_trans (Pr_or _ _) (ler_add _ _).
  apply: (Pr_has_le (r := events h) (a := fun p y => forwards p && alike (value (h, (b, false, X, y))) (value p))).
  by move=> p _; apply: le_trans (fresh b X (value p)); apply: Pr_le => y /andP[].
rewrite mulrS mulrDl mul1r; apply: le_trans (Pr_or _ _) (ler_add (fresh b X (key X)) _).
by apply: (Pr_has_le (r := events h) (a := fun p y => alike (value (h, (b, false, X, y))) (key (source p)))).
Qed.

Variable h : history.
Hypothesis quiet : {in events h, forall e, ~~ clashes e}.

Lemma values_apart e p : e \in events h -> p \in events h -> forwards e -> forwards p ->
  alike (value e) (value p) -> e = p.
Proof.
move=> he hp fe fp same; case: (events_ordered he hp) => // old.
  by have := quiet he; rewrite /clashes fe => /norP[/hasPn/(_ _ old)]; rewrite fp same.
by have := quiet hp; rewrite /clashes fp => /norP[/hasPn/(_ _ old)]; rewrite fe alikeC same.
Qed.

Lemma led_forwards p e : p \in events h -> e \in events h -> leads p (source e) -> p \in earlier e /\ forwards e.
Proof.
move=> hp he /[dup] pe /andP[fp same].
have old : p \in earlier e.
  have := quiet hp; rewrite /clashes fp => /norP[_ /hasPn/(_ e)/contraL/(_ same)].
  by rewrite in_cons; case: (events_ordered he hp) => [->|//|->]; rewrite ?eqxx ?orbT.
by split=> //; have := quiet he; rewrite /clashes; case: ifP => // _ /hasPn/(_ _ old); rewrite pe.
Qed.

Hypothesis alike_trans : transitive alike.

Lemma one_leader p p' X : p \in events h -> p' \in events h -> leads p X -> leads p' X -> p = p'.
Proof.
move=> hp hp' /andP[fp same] /andP[fp' same']; apply: values_apart => //.
by apply: alike_trans same _; rewrite alikeC.
Qed.

Lemma led_parent p e : p \in events h -> e \in events h -> leads p (source e) -> parent e.1 (source e) = p.
Proof.
move=> hp he pe; have [old _] := led_forwards hp he pe; rewrite /parent; set ps := filter _ _.
have : p \in ps by rewrite mem_filter pe.
case E: ps => [|p' r] // _; have : p' \in ps by rewrite E mem_head.
by rewrite mem_filter => /andP[pe' /(earlier_events he) hp']; apply: one_leader pe' pe.
Qed.
End Links.
