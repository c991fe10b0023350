(** The two edges of an accepted PIV ciphertext are linked to its anchor, so its last block is fresh.

    Let Δ1 = R1‖R1 ⊕ 2L and Δ2 = R2‖R2 ⊕ 6L. The inner edge maps B ⊕ Δ1 to U ⊕ Δ1, and the outer edge maps
    U ⊕ Δ2 to B' ⊕ Δ2. As the high half of B is zero, the anchor that gives R1 leads to the inner edge. The [fold] of
    a block, the XOR of its halves, cancels R1 and R2, so the inner edge leads to the outer one. Each hands on L.
    So the fold of B' is a value of the outer edge, and without clashes it determines that edge, and R1. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Birthday Chains History Links Anchors.
From Flex Require Import RobustReplay.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Implicit Types (h : history) (e : event) (y L : block) (R : half).

(** * Folds *)

Definition fold y : half := lo y ⊕ hi y.
Definition offset (i : nat) L : block := times (factor i 2) L.

Lemma lo_add y y' : lo (y ⊕ y') = lo y ⊕ lo y'. Proof. exact: fit_add. Qed.
Lemma hi_add y y' : hi (y ⊕ y') = hi y ⊕ hi y'.
Proof. by apply: eq_bytes => i lt; rewrite [RHS]nth_add !(nth_fit 32) lt !nth_drop nth_add. Qed.
Lemma halves_cat R R' : halves (fit 64 (R ++ R')) = State R R'.
Proof. by rewrite /halves fit_exact ?size_cat ?size_tuple // fit_cat drop_size_cat ?size_tuple // fit_id. Qed.
Lemma fold_add y y' : fold (y ⊕ y') = fold y ⊕ fold y'.
Proof. by rewrite /fold lo_add hi_add -addA (addCA (lo y')) addA. Qed.

Lemma hi_mask R i L : hi (mask_of R i L) = R ⊕ hi (offset i L).
Proof. by rewrite hi_add {1}/hi halves_cat. Qed.
Lemma fold_mask R i L : fold (mask_of R i L) = fold (offset i L).
Proof. by rewrite fold_add {1}/fold /lo /hi halves_cat addxx add0l. Qed.

(** * The three values *)

Definition anchor_value e : half := lo (target e) ⊕ hi (offset 0 (L_at e.1 e.2.1)).
Definition anchor_of e : event := parent eq_op anchor_value hi e.1 (source e).
Definition inner_L e : block := L_at (anchor_of e).1 (anchor_of e).2.1.
Definition inner_value e : half := fold (target e) ⊕ (fold (offset 0 (inner_L e)) ⊕ fold (offset 1 (inner_L e))).
Definition inner_of e : event := parent eq_op inner_value fold e.1 (source e).
Definition outer_value e : half := fold (target e) ⊕ fold (offset 1 (inner_L (inner_of e))).

Definition piv_clashes e :=
  [|| clashes eq_op anchor_value hi e, clashes eq_op inner_value fold e | clashes eq_op outer_value fold e].

Section Chances.
Local Open Scope ring_scope.

Definition uniform (f : block -> half) := forall z, Pr (fun y => f y == z) <= 1%N /2^ 256.

Lemma uniform_lo : uniform lo.
Proof.
move=> z; apply: le_trans (@Pr_take_le 64 32 z isT); apply: Pr_le => y /eqP <-.
by rewrite fit_take ?size_tuple.
Qed.
Lemma uniform_hi : uniform hi.
Proof.
move=> z; apply: le_trans (@Pr_drop_le 64 32 z isT); apply: Pr_le => y /eqP <-.
by rewrite fit_exact // size_drop size_tuple.
Qed.
Lemma uniform_fold : uniform fold.
Proof.
pose f y := y ⊕ fit 64 (hi y ++ blank 32).
have same y : hi (f y) = hi y by rewrite hi_add {2}/hi halves_cat Strings.add0r.
have /inv_inj inj : involutive f by move=> y; rewrite {1}/f same addK.
move=> z; apply: le_trans (uniform_lo z); rewrite /Pr -[X in _ <= X](mean_inj _ inj).
by apply: Pr_le => y; rewrite lo_add [lo (fit _ _)]/lo halves_cat.
Qed.
Lemma uniform_add f R : uniform f -> uniform (fun y => f y ⊕ R).
Proof. by move=> even z; apply: le_trans (even (z ⊕ R)); apply: Pr_le => y; rewrite add_move. Qed.

Lemma Pr_piv_clashes h q : Pr (fun y => piv_clashes (h, (q, y))) <= (2 * size h).+1%:R * (3%N /2^ 256).
Proof.
rewrite -[3%N]/(1 + (1 + 1))%N 2!overD 2!mulrDr.
apply: le_trans (Pr_or _ _) (ler_add _ (le_trans (Pr_or _ _) (ler_add _ _))).
- apply: (Pr_clashes (@eq_sym _) _ (over_ge0 _ _) _ uniform_hi) => b X.
  exact: (uniform_add (hi (offset 0 (L_at h (b, false, X)))) uniform_lo).
- apply: (Pr_clashes (@eq_sym _) _ (over_ge0 _ _) _ uniform_fold) => b X.
  pose L := inner_L (h, (b, false, X, X)).
  exact: (uniform_add (fold (offset 0 L) ⊕ fold (offset 1 L)) uniform_fold).
apply: (Pr_clashes (@eq_sym _) _ (over_ge0 _ _) _ uniform_fold) => b X.
exact: (uniform_add (fold (offset 1 (inner_L (inner_of (h, (b, false, X, X)))))) uniform_fold).
Qed.
End Chances.

(** * Without clashes *)

Section Quiet.
Variable h : history.
Hypothesis quiet : {in events h, forall e, ~~ piv_clashes e}.

(** The history has an anchor that gives R1, and both edges from some B with a zero high half to B'. *)
Definition accepts (R1 : half) (B' : block) := exists a inner outer R2 U (B : block),
  let L := L_at a.1 a.2.1 in
  [/\ [/\ a \in events h, inner \in events h & outer \in events h], forwards a /\ lo (target a) = R1, hi B = blank 32,
      source inner = B ⊕ mask_of R1 0 L /\ target inner = U ⊕ mask_of R1 0 L
    & source outer = U ⊕ mask_of R2 1 L /\ target outer = B' ⊕ mask_of R2 1 L].

Lemma accepted_edge R1 B' : accepts R1 B' ->
  exists e, [/\ e \in events h, forwards e, outer_value e = fold B' & lo (target (anchor_of (inner_of e))) = R1].
Proof.
have quiet1 : {in events h, forall e, ~~ clashes eq_op anchor_value hi e} by move=> e /quiet/norP[].
have quiet2 : {in events h, forall e, ~~ clashes eq_op inner_value fold e} by move=> e /quiet/norP[_ /norP[]].
have trans : transitive (@eq_op [eqType of half]) by move=> u v w /eqP ->.
case=> a [inner [outer [R2 [U [B [[ha hin hout] [fa gives_R1] zero [X1 Y1] [X2 Y2]]]]]]].
have link1 : leads eq_op anchor_value hi a (source inner).
  by rewrite /leads fa X1 hi_add zero add0l hi_mask -gives_R1 eqxx.
have [_ fin] := led_forwards quiet1 ha hin link1.
have is_a : anchor_of inner = a := led_parent (@eq_sym _) quiet1 trans ha hin link1.
have link2 : leads eq_op inner_value fold inner (source outer).
  by rewrite /leads fin /inner_value /inner_L is_a X2 Y1 2!(fold_add U) 2!fold_mask addA addK eqxx.
have [_ fout] := led_forwards quiet2 hin hout link2.
have is_inner : inner_of outer = inner := led_parent (@eq_sym _) quiet2 trans hin hout link2.
exists outer; split; rewrite ?is_inner ?is_a //.
by rewrite /outer_value is_inner /inner_L is_a Y2 (fold_add B') fold_mask addK.
Qed.

(** The last block of a ciphertext is accepted with one R1 only. *)
Theorem one_anchor R1 R1' B' : accepts R1 B' -> accepts R1' B' -> R1 = R1'.
Proof.
have quiet3 : {in events h, forall e, ~~ clashes eq_op outer_value fold e} by move=> e /quiet/norP[_ /norP[]].
move=> /accepted_edge[e [he fe value <-]] /accepted_edge[e' [he' fe' value' <-]].
by rewrite (values_apart (@eq_sym _) quiet3 he he' fe fe') // value value'.
Qed.
End Quiet.
