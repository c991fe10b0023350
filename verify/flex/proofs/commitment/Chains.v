(** When the answers of the permutations are scattered, distinct paths of F do not end in overlapping outputs.

    Two chains are [akin] if they differ in a flag alone, which is their lowest 4 bits. Suppose that no new
    answer has a chain akin to that of [start], or of another new answer. The input of a call on a path has a
    chain akin to that of [start], or of the answer before it. So by induction it is no answer to an inverse
    query: the whole path was found forwards. Two paths that end in one query have akin chains a step
    earlier, so again by induction they are one path. Hence distinct paths end in distinct new answers. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Framing Birthday.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

(** * The calls on a path *)

Definition flag (f : nat) : half := fit 32 [:: byte_of f].
Definition input (st : state) (step : half * nat) : block := fit 64 (step.1 ++ chain st ⊕ flag step.2).
Definition halves (y : block) : state := State (fit 32 y) (fit 32 (drop 32 y)).

Lemma callE pi st step : call pi st step = halves (forward pi (input st step)). Proof. by []. Qed.
Lemma halves_input st step : halves (input st step) = State step.1 (chain st ⊕ flag step.2).
Proof. by rewrite /halves fit_exact ?size_cat ?size_tuple // fit_cat drop_size_cat ?size_tuple // fit_id. Qed.

(** The input of every call on the path p from st is [known]. *)
Fixpoint walked (known : pred block) pi st (p : path) :=
  if p is step :: p then known (input st step) && walked known pi (call pi st step) p else true.

Lemma walked_cat known pi st p q :
  walked known pi st (p ++ q) = walked known pi st p && walked known pi (foldl (call pi) st p) q.
Proof. by elim: p st => //= step p IH st; rewrite IH andbA. Qed.

(** * The bad events *)

Definition akin (u v : half) := has (fun f => u == v ⊕ flag f) (iota 0 16).
(** The first s bytes of u occur in v. *)
Definition overlap (s : nat) (u v : half) := has (fun d => take s u == take s (drop d v)) (iota 0 (33 - s)).

Definition initial (y : block) := akin (chain (halves y)) (chain start).
Definition meet s (st st' : state) := akin (chain st) (chain st') || overlap s (out st) (out st').
Definition near s (y y' : block) := meet s (halves y) (halves y').

Lemma akinC u v : akin u v = akin v u.
Proof. by apply: eq_has => f; rewrite eq_sym add_move. Qed.
Lemma akin_flag u f : f < 16 -> akin (u ⊕ flag f) u.
Proof. by move=> lt; apply/hasP; exists f; rewrite ?mem_iota. Qed.
Lemma flag_inj f f' : f < 16 -> f' < 16 -> flag f = flag f' -> f = f'.
Proof.
by move=> lt lt' e; have [] := @fit_inj 32 [:: byte_of f] [:: byte_of f'] erefl isT e; apply: byte_of_inj; lia.
Qed.

Lemma akin_flags u v f f' : f < 16 -> f' < 16 -> u ⊕ flag f = v ⊕ flag f' -> akin u v.
Proof.
have closed : allrel (fun f f' => has (fun g => flag f' ⊕ flag f == flag g) (iota 0 16)) (iota 0 16) (iota 0 16).
  by vm_compute.
move=> lt lt' /eqP; rewrite add_move -addA => /eqP ->.
by apply: sub_has (allrelP closed f f' _ _) => [g /eqP ->||]; rewrite ?mem_iota.
Qed.

Section Chances.
Local Open Scope ring_scope.

Lemma Pr_akin v : Pr (fun y : block => akin (chain (halves y)) v) <= 1%N /2^ 252.
Proof.
rewrite (over_scale 4) overM; apply: (Pr_has_le (r := iota 0 16) (a := fun f y => _ == v ⊕ flag f)) => f _.
apply: le_trans (@Pr_drop_le 64 32 (v ⊕ flag f) isT); apply: Pr_le => y /eqP <-.
by rewrite [chain _]/= fit_exact // size_drop size_tuple.
Qed.

Lemma Pr_window s d (v : bytes) : (d + s <= 32)%N ->
  Pr (fun y : block => take s (drop d (out (halves y))) == v) <= 1%N /2^ (8 * s).
Proof.
move=> le; under eq_Pr => y do rewrite [out _]/= fit_take ?size_tuple //.
rewrite /Pr (mean_take (fun y => (take s (drop d y) == v)%:R)) //.
rewrite (mean_drop (fun y => (take s y == v)%:R)); last by lia.
by apply: Pr_take_le; lia.
Qed.

Definition near_chance s : Q := 1%N /2^ 252 + (33 - s)%N /2^ (8 * s).

Lemma Pr_initial s : Pr initial <= near_chance s.
Proof. by apply: le_trans (Pr_akin _) _; rewrite ler_addl over_ge0. Qed.

Lemma Pr_near s z : Pr (near s z) <= near_chance s /\ Pr (near s ^~ z) <= near_chance s.
Proof.
rewrite /near_chance -[(33 - s)%N]muln1 overM -[(33 - s)%N](size_iota 0).
split; apply: le_trans (Pr_or _ _) (ler_add _ _); [|apply: Pr_has_le| exact: Pr_akin |apply: Pr_has_le].
- by under eq_Pr do rewrite akinC; apply: Pr_akin.
- by move=> d; rewrite mem_iota => lt; under eq_Pr do rewrite eq_sym; apply: Pr_window; lia.
move=> d; rewrite mem_iota => lt; under eq_Pr => y do rewrite -[X in take s X == _]drop0.
by apply: Pr_window; lia.
Qed.
End Chances.

(** * Paths among scattered answers *)

Section Scattered.
Variables (s : nat) (pis : perms) (qs : seq pi_query).
Hypothesis good : scattered initial (near s) pis (news pis [::] qs).

Let walk b (p : path) := foldl (call (ideal pis b)) start p.
(** The path p from [start], under permutation b, has small flags, and qs has all its calls. *)
Definition explored b (p : path) := small_flags p && walked (fun X => (b, false, X) \in qs) (ideal pis b) start p.

Lemma explored_rcons b p step :
  explored b (rcons p step) -> [/\ explored b p, step.2 < 16 & (b, false, input (walk b p) step) \in qs].
Proof. by rewrite /explored -cats1 small_flags_cat walked_cat => /and3P[/and3P[-> -> _] -> /andP[-> _]]. Qed.

Lemma walk_rcons b p step : walk b (rcons p step) = halves (answer pis (b, false, input (walk b p) step)).
Proof. by rewrite /walk foldl_rcons callE. Qed.

Lemma found_forwards b p step :
  explored b (rcons p step) -> (b, false, input (walk b p) step) \in news pis [::] qs.
Proof.
have [not_initial not_near] := good.
have either_way p0 step0 : explored b (rcons p0 step0) -> (b, false, input (walk b p0) step0) \in news pis [::] qs \/
    exists q, [/\ q \in news pis [::] qs, q.1.2 & akin (chain (halves (answer pis q))) (chain (walk b p0))].
  case/explored_rcons=> _ small /(news_cover pis [::])/mapP[[[b' []] X] new] /(congr1 fst)/pair_equal_spec[eb eX].
    by right; exists (b', true, X); rewrite -eX halves_input akin_flag.
  by left; move: (input _ _) eb eX new => X0 /= <- <-.
elim/last_ind: p step => [|p step' IH] step ex; have [//|[q [new inverse]]] := either_way _ _ ex.
  by move/(negP (not_initial _ new)).
have [/IH before _ _] := explored_rcons ex; rewrite walk_rcons => close.
by rewrite (not_near _ _ new before) // /near /meet close in inverse.
Qed.

Lemma not_start b p step : explored b (rcons p step) -> ~~ akin (chain (walk b (rcons p step))) (chain start).
Proof. by move/found_forwards/good.1; rewrite walk_rcons. Qed.

(** Explored paths whose ends meet are one path under one permutation. *)
Theorem paths_apart b b' p p' : p != [::] -> p' != [::] -> explored b p -> explored b' p' ->
  meet s (walk b p) (walk b' p') -> b = b' /\ p = p'.
Proof.
elim/last_ind: p p' => // p step IH p' _; case/lastP: p' => // p' step' _ ex ex'.
rewrite !walk_rcons => /(good.2 _ _ (found_forwards ex) (found_forwards ex')).
case/pair_equal_spec=> /pair_equal_spec[eb _] /(congr1 halves); rewrite !halves_input => e; subst b'.
have [{}ex small _] := explored_rcons ex; have [{}ex' small' _] := explored_rcons ex'.
have /= same_block := congr1 out e; have /= same_chain := congr1 chain e.
suff same : p = p'.
  move: same_chain; rewrite same => /add_injr/(flag_inj small small') same_flag.
  by rewrite [step]surjective_pairing same_block same_flag -surjective_pairing.
have := akin_flags small small' same_chain; move: ex ex' {e same_chain}.
case/lastP: p IH => [|p a] IH; case/lastP: p' => [|p' a'] // ex ex' close.
- by rewrite akinC in close; case/negP: (not_start ex').
- by case/negP: (not_start ex).
by apply: (proj2 (IH _ _ _ ex ex' _)); rewrite -?size_eq0 ?size_rcons // /meet close.
Qed.
End Scattered.
