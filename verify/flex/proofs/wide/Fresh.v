(** The H-coefficient method against [random_run], and the one bad event that it needs: a fresh answer of 64 bytes or
    more is equal to an earlier text or answer. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Strings Probability Coins IdealPaths IdealWorld Drawn.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Definition new_after (x y : request * option bytes) :=
  if y.2 is Some Y then (Y != text x.1) && (Y != odflt [::] x.2) else true.

Section Fresh.
Variables (aimed : pred request) (length : request -> option nat) (other : pi_query + request -> option bytes).
Hypothesis long : forall r n, aimed r -> length r = Some n -> (64 <= n)%N.
Implicit Types (h : history) (adv : ae_adversary).

Lemma Pr_old n past r : (64 <= n)%N ->
  Pr (fun Y : n.-tuple byte => ~~ all (new_after^~ (r, Some (tval Y))) past) <= (size past * 2)%N /2^ 512.
Proof.
move=> le; have one z : Pr (fun Y : n.-tuple byte => tval Y == z) <= 1%N /2^ 512.
  by apply: le_trans (Pr_bytes_le _ _) (over_le _ (leq_mul (leqnn 8) le)).
under eq_Pr do rewrite -has_predC.
rewrite overM; apply: (Pr_has_le (a := fun x (Y : n.-tuple byte) => ~~ new_after x (r, Some (tval Y)))) => x _.
rewrite (overD 1 1); apply: le_trans (ler_add (one (text x.1)) (one (odflt [::] x.2))).
by apply: le_trans (Pr_or _ _); apply: Pr_le => Y; rewrite negb_and !negbK.
Qed.

Lemma expect_old adv q past c f :
  (forall h b, f h b <= c + ((size h <= q)%N && ~~ (allrel new_after past h && pairwise new_after h))%:R) ->
  expect aimed length adv other f <= c + (q * (size past + q) * 2)%N /2^ 512.
Proof.
elim: adv q past c f => [b|[x|r] next IH] q past c f le; cbn [expect]; last case: ifP => ar; try exact: IH.
  by apply: le_trans (le _ _) _; rewrite allrel0r ler_add2l over_ge0.
pose old a := (0 < q)%N && ~~ all (new_after^~ (r, a)) past.
have step a : expect aimed length (next a) other (fun h => f ((r, a) :: h))
    <= c + (old a)%:R + (q.-1 * ((size past).+1 + q.-1) * 2)%N /2^ 512.
  apply: (IH a q.-1 ((r, a) :: past)) => h b; apply: le_trans (le _ _) _.
  rewrite -addrA ler_add2l -natrD ler_nat allrel_consr allrel_consl pairwise_cons /old.
  case: (q) => //= m; rewrite ltnS; case: (size h <= _)%N => //.
  by case: (all _ past) (all _ h) (allrel _ past h) (pairwise _ h) => -[] [] [].
have rare : draw (length r) (fun a => (old a)%:R) <= ((0 < q) * size past * 2)%N /2^ 512.
  case e: (length r) => [n|]; last by rewrite /= /old all_predT andbF over_ge0.
  by rewrite [draw _ _]Pr_const_and -mulnA overM ler_wpmul2l ?ler0n // (Pr_old _ _ (long ar e)).
apply: (@le_trans _ _ (c + draw (length r) (fun a => (old a)%:R) + (q.-1 * ((size past).+1 + q.-1) * 2)%N /2^ 512)).
  case: (length r) => [n|]; last exact: step.
  by apply: le_trans (mean_le (fun Y : n.-tuple byte => step _)) _; rewrite 2!meanD !(mean_const (blank n)).
rewrite -addrA ler_add2l; apply: le_trans (ler_add rare (lexx _)) _; rewrite -overD; apply: over_le (leqnn _).
by clear; case: q => //= q; nia.
Qed.

Variables (W : finType) (answer : W -> request -> option bytes).
Definition gives w h := all (fun x => answer w x.1 == x.2) h.
(** The chance of a history's answers in the ideal world. *)
Definition odds h : Q := 1%N /2^ (8 * sumn [seq odflt 0%N (length x.1) | x <- h]).

Lemma expect_le_real (g : bool -> bool) adv (given : W -> bool) c f :
  (forall h b, odds h * (c * f h b) <= Pr (fun w => given w && gives w h && g b)) ->
  c * expect aimed length adv other f <= Pr (fun w => given w && g (run adv (split_by aimed (answer w) other))).
Proof.
elim: adv given c f => [b|[x|r] next IH] given c f le; cbn [expect run split_by]; last case: ifP => ar; try exact: IH.
  by move: (le [::] b); rewrite /odds /over expr0 divr1 mul1r; under eq_Pr do rewrite andbT.
set wins := fun w => _ && _.
have step a : 1%N /2^ (8 * odflt 0%N (length r)) * c * expect aimed length (next a) other (fun h => f ((r, a) :: h))
    <= Pr (fun w => wins w && (answer w r == a)).
  apply: le_trans (IH a (fun w => given w && (answer w r == a)) _ _ _) (Pr_le _) => [h b|w]; last first.
    by rewrite /wins => /andP[/andP[-> /eqP ->] ->]; rewrite eqxx.
  rewrite -mulrA mulrA over_mul addnC -mulnDr; apply: le_trans (le ((r, a) :: h) b) (Pr_le _) => w.
  by rewrite /= !andbA.
case: (length r) step => [n|] step; last first.
  by move: (step None); rewrite /over expr0 divr1 mul1r => /le_trans; apply; apply: Pr_le => w /andP[].
have positive : 0 < 1%N /2^ (8 * n) by rewrite divr_gt0 ?ltr01 ?pow2_gt0.
rewrite -(ler_pmul2l positive) mulrA -mean_mull; apply: le_trans (Pr_by_answer _ (answer^~ r) _).
by apply: mean_le => Y; apply: step.
Qed.

Variables (adv : ae_adversary) (V : finType) (ideal : V -> request -> option bytes) (w0 : W) (v0 : V).
Variables (q : nat) (loss : Q) (bad : pred history).
Let seen v := history_of aimed adv (split_by aimed (ideal v) other).
Hypothesis mixed : mixes aimed length adv ideal.
Hypothesis loss_ge0 : 0 <= loss.
Hypothesis few : forall v, (size (seen v) <= q)%N.
Hypothesis likely : forall v,
  pairwise new_after (seen v) -> ~~ bad (seen v) -> (1 - loss) * odds (seen v) <= Pr (gives^~ (seen v)).

Lemma Pr_stale : Pr (fun v => ~~ pairwise new_after (seen v)) <= (q * q * 2)%N /2^ 512.
Proof.
have := @expect_old adv q [::] 0 _ (fun h b => lexx _); rewrite mixed.2 add0r; apply: le_trans.
by apply: mean_le => v; rewrite add0r few.
Qed.

Theorem close_to_drawn :
  `|Pr (fun w => run adv (split_by aimed (answer w) other)) - random_run aimed length adv other|
  <= loss + ((q * q * 2)%N /2^ 512 + Pr (fun v => bad (seen v))).
Proof.
pose unlikely h := ~~ ((1 - loss) * odds h <= Pr (gives^~ h)).
have rare : Pr (fun v => unlikely (seen v)) <= (q * q * 2)%N /2^ 512 + Pr (fun v => bad (seen v)).
  apply: le_trans (ler_add Pr_stale (lexx _)); apply: le_trans (Pr_or _ _); apply: Pr_le => v.
  by apply: contraR => /norP[/negPn]; apply: likely.
have side (g : bool -> bool) : Pr (fun v => g (run adv (split_by aimed (ideal v) other)))
    - Pr (fun w => g (run adv (split_by aimed (answer w) other))) <= loss + Pr (fun v => unlikely (seen v)).
  have := @expect_le_real g adv predT 1 (fun h b => (g b)%:R - (loss + (unlikely h)%:R)).
  rewrite mixed.2 mul1r meanB meanD (mean_const v0) !ler_subl_addr [X in _ -> _ <= X]addrC; apply=> h b.
  rewrite mul1r; case: (boolP (g b && ~~ unlikely h)) => [/andP[-> fine]|lost].
    by rewrite (negbTE fine) addr0 mulrC; apply: le_trans (negbNE fine) (Pr_le _) => w ->.
  apply: le_trans (Pr_ge0 _); rewrite mulr_ge0_le0 ?over_ge0 // subr_le0 ler_paddl // ler_nat.
  by case: (g b) (unlikely h) lost => -[].
apply: le_trans (ler_add (lexx _) rare); rewrite random_runE mixed.2 ler_norml ler_oppl opprB (side id) /=.
by have := side negb; rewrite (Pr_not v0) (Pr_not w0) opprB addrC addrA subrK.
Qed.
End Fresh.
