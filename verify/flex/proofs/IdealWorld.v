(** From good transcripts to the advantage of the modes: the H-coefficient method against [ideal_run].

    By induction on the adversary, after a history h without a clash, the modes give h and then "true"
    with a chance of at least [chance h] times: the ideal chance of "true", less the loss on a good
    transcript, less the risk of a clash that is not yet spent. A sealing splits both sides by its
    answer; the answers that clash are given up. The other direction is the same for the negated result. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers IdealPaths IdealClashes.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma ideal_run_le1 target adv other : ideal_run target adv other <= 1.
Proof.
elim: adv => [b|[x|r] next IH] /=; rewrite ?lern1 ?leq_b1 //.
by do 2?case: ifP => // _; apply: mean_le_const ler01 _.
Qed.

Definition negated (adv : ae_adversary) : ae_adversary := bind adv (fun b => Done (~~ b)).

Lemma ideal_run_negated target adv other : ideal_run target (negated adv) other = 1 - ideal_run target adv other.
Proof.
elim: adv => [[]|[x|r] next IH] /=; rewrite ?subrr ?subr0 // ?IH //.
case: ifP => _; last case: ifP => _; rewrite ?IH //.
by rewrite -(mean_const (blank (sealed_size r)) 1) -meanB; apply: eq_mean => C; apply: IH.
Qed.

Lemma limits_negated target l adv : ae_limits target l adv -> ae_limits target l (negated adv).
Proof. by move=> limits oracle; rewrite asked_bind cats0; apply: limits. Qed.

(** Distinct answers are disjoint events. *)
Lemma Pr_by_answer (W : finType) n (answer : W -> option bytes) (a : W -> bool) :
  mean (fun C : n.-tuple byte => Pr (fun w => a w && (answer w == Some (tval C)))) <= 1%N /2^ (8 * n) * Pr a.
Proof.
rewrite mean_swap mulrC -mean_mulr; apply: mean_le => w; rewrite [mean _]Pr_const_and ler_wpmul2l ?ler0n //.
by rewrite -over_card; apply: Pr_unique => C C' /eqP -> /eqP[/val_inj].
Qed.

(** The chance of a history's answers in the ideal world. *)
Definition chance (h : history) : Q := 1%N /2^ (8 * sumn [seq sealed_size x.1 | x <- h & sealing x.1]).

Lemma chance_rcons h r a :
  chance (rcons h (r, a)) = if sealing r then 1%N /2^ (8 * sealed_size r) * chance h else chance h.
Proof. by rewrite /chance filter_rcons /=; case: ifP; rewrite // map_rcons sumn_rcons over_mul addnC mulnDr. Qed.

Section AnyWorld.
Variables (target : pred config) (l : limits) (s : nat) (other : pi_query + request -> option bytes).
Variables (W : finType) (answer : W -> request -> option bytes) (loss : Q).
Hypothesis targets : forall c, target c -> ~~ robust c && (s <= stretch c)%N.

Let gives w (h : history) := all (fun x => answer w x.1 == x.2) h.
Let good (h : history) := all ideal_shape h && pairwise compatible h.
Let oracle w x := if x is inr r then if target (cfg (under r)) then answer w r else other x else other x.
Let wins h (adv : ae_adversary) := Pr (fun w => gives w h && run adv (oracle w)).
Let slack h := loss + clash_bound l s - total_risk s h.

Hypothesis loss_ge0 : 0 <= loss.
Hypothesis likely : forall h, within target l h -> good h -> (1 - loss) * chance h <= Pr (gives^~ h).

Lemma loss_le_slack h : within target l h -> loss <= slack h.
Proof. by move=> ok; rewrite /slack -addrA ler_addl subr_ge0 (total_risk_bound targets). Qed.

Lemma good_rcons h y : good h -> ideal_shape y -> all (compatible^~ y) h -> good (rcons h y).
Proof. by rewrite /good all_rcons pairwise_rcons => /andP[-> ->] -> ->. Qed.

Lemma last_allowed h y x : within target l (rcons h y) -> x \in h -> ~~ forbidden x.1 x.2 y.1.
Proof. by case=> _ _ + _ _; rewrite pairwise_rcons => /andP[/allP + _]; apply. Qed.

Lemma wins_rcons h r a next : target (cfg (under r)) ->
  wins (rcons h (r, a)) (next a)
  = Pr (fun w => gives w h && run (Ask (inr r) next) (oracle w) && (answer w r == a)).
Proof.
by move=> aimed; apply: eq_Pr => w; rewrite /gives all_rcons /= aimed; case: eqP => [->|_]; rewrite ?andbT ?andbF.
Qed.

Let bounded h adv := chance h * (ideal_run target adv other - slack h) <= wins h adv.

Lemma bounded_opening h r next : target (cfg (under r)) -> ~~ sealing r ->
  bounded (rcons h (r, None)) (next None) -> bounded h (Ask (inr r) next).
Proof.
move=> aimed /negbTE opens; rewrite /bounded wins_rcons // chance_rcons [ideal_run _ (Ask _ _) _]/= aimed opens => le.
apply: le_trans (le_trans le (Pr_le _)) => [|w /andP[] //]; rewrite ler_wpmul2l ?over_ge0 // !ler_sub //.
by apply: le_trans (total_risk_rcons _ _ _); rewrite ler_addl sumr_ge0 // => x _; apply: risk_ge0.
Qed.

Lemma bounded_sealing h r next : target (cfg (under r)) -> sealing r ->
  (forall C : (sealed_size r).-tuple byte, let y := (r, Some (tval C)) in
     within target l (rcons h y) /\ (all (compatible^~ y) h -> bounded (rcons h y) (next y.2))) ->
  bounded h (Ask (inr r) next).
Proof.
move=> aimed seals IH; rewrite /bounded [ideal_run _ _ _]/= aimed seals [~~ true]/=; cbv iota.
pose clashes (C : (sealed_size r).-tuple byte) := has (fun x => ~~ compatible x (r, Some (tval C))) h.
pose spent := \sum_(x <- h) risk s x.1 r.
have rare : Pr clashes <= spent.
  apply: le_trans (Pr_has _ _) _; rewrite /spent !big_seq; apply: ler_sum => x hx.
  exact: (Pr_clash targets seals aimed (last_allowed (IH (blank _)).1 hx)).
have positive : 0 < 1%N /2^ (8 * sealed_size r) by rewrite divr_gt0 ?ltr01 ?pow2_gt0.
rewrite -(ler_pmul2l positive); apply: le_trans (Pr_by_answer _ (answer^~ r) _); rewrite mulrA.
apply: (@le_trans _ _ (mean (fun C : (sealed_size r).-tuple byte => 1%N /2^ (8 * sealed_size r) * chance h *
  (ideal_run target (next (Some (tval C))) other - (clashes C)%:R - (slack h - spent))))).
  rewrite mean_mull meanB (mean_const (blank _)) meanB.
  apply: ler_wpmul2l; rewrite ?(mulr_ge0 (over_ge0 _ _) (over_ge0 _ _)) //.
  by move: (slack h) => z; rewrite -[X in _ <= X]addrA -opprD ler_sub // addrCA ger_addl subr_le0.
apply: mean_le => C; have [ok next_bounded] := IH C; rewrite -wins_rcons //.
have less : slack (rcons h (r, Some (tval C))) <= slack h - spent.
  by rewrite /slack -[X in _ <= X]addrA -opprD ler_sub // (total_risk_rcons s h (r, _)).
have := chance_rcons h r (Some (tval C)); rewrite seals => <-.
case: (boolP (clashes C)) => [_|]; last first.
  rewrite /clashes has_predC negbK subr0 => /next_bounded; apply: le_trans.
  by rewrite ler_wpmul2l ?over_ge0 // ler_sub.
apply: le_trans (Pr_ge0 _); rewrite mulr_ge0_le0 ?over_ge0 // subr_le0 (le_trans _ less) //.
by rewrite (le_trans _ (loss_le_slack ok)) // (le_trans _ loss_ge0) // subr_le0 ideal_run_le1.
Qed.

Lemma always_bounded adv h : stays_within target l other h adv -> good h -> bounded h adv.
Proof.
elim: adv h => [b|x next IH] h [ok stays] fine.
  have le := loss_le_slack ok; rewrite /bounded; case: b.
    apply: le_trans (le_trans (likely ok fine) (Pr_le _)) => [|w -> //].
    by rewrite mulrC ler_wpmul2r ?over_ge0 // ler_sub.
  by apply: le_trans (Pr_ge0 _); rewrite mulr_ge0_le0 ?over_ge0 // subr_le0 (le_trans loss_ge0).
case: x stays => [x|r]; first by move/IH; apply.
case: ifP => aimed stays; last by rewrite /bounded /wins /= aimed; apply: IH.
case: (boolP (sealing r)) => [seals|opens].
  apply: bounded_sealing => // C y; have shape : ideal_shape y by rewrite /ideal_shape /= seals size_tuple eqxx.
  by split=> [|?]; [apply: stays_now (stays _ shape) | apply: IH (stays _ shape) (good_rcons _ _ _)].
have {}stays := stays None opens; apply: bounded_opening (IH _ _ stays (good_rcons _ _ _)) => //.
by apply/allP => x /(last_allowed (stays_now stays)); apply: opening_compatible.
Qed.

Lemma one_side adv : ae_limits target l adv ->
  ideal_run target adv other - Pr (fun w => run adv (oracle w)) <= loss + clash_bound l s.
Proof.
move/(ideal_paths other)/always_bounded/(_ isT).
by rewrite /bounded /slack /total_risk big_nil subr0 /chance /over expr0 divr1 mul1r !ler_subl_addr addrC.
Qed.

Theorem both_sides (w0 : W) adv : ae_limits target l adv ->
  `|Pr (fun w => run adv (oracle w)) - ideal_run target adv other| <= loss + clash_bound l s.
Proof.
move=> limits; rewrite ler_norml ler_oppl opprB one_side //=; have := one_side (limits_negated limits).
under eq_Pr do rewrite run_bind /=.
by rewrite ideal_run_negated (Pr_not w0) opprB addrC addrA subrK.
Qed.
End AnyWorld.

Theorem modes_from_transcripts : transcript_step -> modes_step.
Proof.
move=> step target l s names tweaks adv other small cover targets limits.
pose loss := (8 * work l * work l)%N /2^ 256 + forgeries l /2^ (8 * s).
pose w0 : parts_world names tweaks := ([ffun=> blank 32], ([ffun=> 1%g], [ffun=> blank 64])).
apply: le_trans (both_sides other (answer := @parts_answer names tweaks) (loss := loss) targets _ _ w0 limits) _.
- by rewrite addr_ge0 ?over_ge0.
- move=> h [cost /allP formed _ [v _] _] /andP[/allP shape apart].
  apply: le_trans (step _ _ s _ _ h small cover cost _ apart).
    by apply: ler_wpmul2r (over_ge0 _ _) _ _ _; rewrite opprD addrA ler_sub // over_le.
  by apply/allP => x hx; have /andP[-> /targets/andP[/= -> ->]] := formed x hx; apply: shape.
rewrite /loss /clash_bound addrACA -!overD; apply: ler_add; apply: over_le (leqnn _).
  by rewrite -!mulnDl !leq_mul.
by rewrite addnA addnn mul2n.
Qed.
