(** Masks seldom collide, even given the outputs of F that were shown.

    The mask of a tweak, and the sum of the masks of two tweaks, is an injective function of one secret
    entry of F's table when the other entries are fixed. So it takes a given value with chance at most
    2^-256. The entry is the first half of L if the subkeys or the factors differ, by T3, and else an R. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Spec Security Strings Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Definition R_of (hash : name -> half) (t : tweak) : half := if source t is Some r then hash (owner t, r) else blank 32.
Definition L_of (hash : name -> half) (id : subkey) : block :=
  fit 64 (hash (id, Expand false) ++ hash (id, Expand true)).
Definition mask_of (hash : name -> half) (t : tweak) : block :=
  fit 64 (R_of hash t ++ R_of hash t) ⊕ times (factor (position t) (kind t)) (L_of hash (owner t)).

Lemma first_half_inj (x y x' y' : half) : fit 64 (x ++ y) = fit 64 (x' ++ y') -> x = x'.
Proof.
move=> e; rewrite -(fit_cat x y) -(fit_cat x' y'); congr (fit 32).
by apply: fit_inj e; rewrite !size_cat !size_tuple.
Qed.

Section Given.
Variables (names : seq name) (seen : table names half -> bool).
Implicit Types (f : table names half) (a b : table names half -> bool).

Definition hash_of f (n : name) : half := f (slot names n).
Notation redraw f n v := (update f (slot names n) v).

(** Given [seen], the event has a chance of at most n / 2^256. *)
Definition rare n a := Pr (fun f => seen f && a f) <= n /2^ 256 * Pr seen.

Lemma rare_never n a : (forall f, ~~ a f) -> rare n a.
Proof.
move=> no; rewrite /rare Pr_false => [|f]; last by rewrite (negbTE (no f)) andbF.
exact: mulr_ge0 (over_ge0 _ _) (Pr_ge0 _).
Qed.
Lemma rare_weaken m n a b : rare m a -> (m <= n)%N -> (forall f, b f -> a f) -> rare n b.
Proof.
move=> ra le sub; apply: le_trans (le_trans ra _); first by apply: Pr_le => f /andP[-> /sub].
exact: (ler_wpmul2r (Pr_ge0 _) (over_le le (leqnn _))).
Qed.
Lemma rare_or m n a b : rare m a -> rare n b -> rare (m + n) (fun f => a f || b f).
Proof.
move=> ra rb; rewrite /rare overD mulrDl; apply: le_trans (ler_add ra rb); apply: le_trans (Pr_or _ _).
by apply: Pr_le => f; rewrite andb_orr.
Qed.
Lemma rare_has (I : eqType) (r : seq I) n (a : table names half -> I -> bool) :
  (forall i, i \in r -> rare n (a^~ i)) -> rare (size r * n) (fun f => has (a f) r).
Proof.
elim: r => [|i r IH] each; first exact: rare_never.
by apply: rare_or (each _ (mem_head _ _)) (IH _) => i' old; apply: each; rewrite inE old orbT.
Qed.

Definition unseen (n : name) := n \in names /\ forall f v, seen (redraw f n v) = seen f.

Lemma rare_value n (g : table names half -> block) c :
  unseen n -> (forall f, injective (fun v => g (redraw f n v))) -> rare 1 (fun f => g f == c).
Proof.
case=> _ blind inj; rewrite /rare {1}/Pr (mean_update (slot names n)) mulrC -mean_mulr; apply: mean_le => f.
under eq_mean => v do rewrite blind.
rewrite -/(Pr _) Pr_const_and; apply: ler_wpmul2l; first exact: ler0n.
by rewrite -(over_card 1 32); apply: Pr_unique => v v' /eqP <- /eqP/inj.
Qed.

Lemma hash_redraw f n v m : n \in names -> hash_of (redraw f n v) m = if n == m then v else hash_of f m.
Proof. by move=> there; rewrite /hash_of updateE eq_sym slot_eq. Qed.

(** A proper tweak whose L and R are secret. *)
Definition secret_tweak (t : tweak) := proper_tweak t /\ forall n, n \in tweak_names t -> unseen n.

Lemma unseen_L t : secret_tweak t -> unseen (owner t, Expand false).
Proof. by case=> _; apply; apply: mem_head. Qed.

Lemma R_beside_L f id v t : (id, Expand false) \in names -> proper_tweak t ->
  R_of (hash_of (redraw f (id, Expand false) v)) t = R_of (hash_of f) t.
Proof.
move=> there /andP[_]; rewrite /R_of; case: (source t) => // r ok.
by rewrite hash_redraw //; case: eqP ok => // -[_ <-].
Qed.
Lemma L_unchanged f n v id : n \in names -> (forall i, n <> (id, Expand i)) ->
  L_of (hash_of (redraw f n v)) id = L_of (hash_of f) id.
Proof. by move=> there other; rewrite /L_of !hash_redraw // !(introF eqP (other _)). Qed.
Lemma L_inj f id : (id, Expand false) \in names ->
  injective (fun v => L_of (hash_of (redraw f (id, Expand false) v)) id).
Proof. by move=> there v v' /first_half_inj; rewrite !hash_redraw // eqxx. Qed.

Hypothesis field : T3.

Lemma mask_inj f t : secret_tweak t -> injective (fun v => mask_of (hash_of (redraw f (owner t, Expand false) v)) t).
Proof.
move=> st v v'; have [[there _] [ok _]] := (unseen_L st, st); have [_ _ inj _] := field.
rewrite /mask_of !(R_beside_L _ _ there ok) => /add_injr; case/andP: ok => range _.
by move/(inj _ _ range); apply: L_inj.
Qed.

Theorem rare_mask t c : secret_tweak t -> rare 1 (fun f => mask_of (hash_of f) t == c).
Proof. by move=> st; apply: (rare_value c (unseen_L st)) => f; apply: mask_inj. Qed.

Lemma rare_by_R t t' r c : secret_tweak t -> owner t = owner t' -> source t = Some r -> source t' <> Some r ->
  rare 1 (fun f => mask_of (hash_of f) t ⊕ mask_of (hash_of f) t' == c).
Proof.
move=> [/andP[_ ok] secret] same from other; rewrite from in ok.
have hid : unseen (owner t, r) by apply: secret; rewrite /tweak_names from !inE eqxx !orbT.
apply: (rare_value c hid) => f v v'; have [there _] := hid.
have notL id i : (owner t, r) <> (id, Expand i) by case=> _ e; rewrite e in ok.
have R' z : R_of (hash_of (redraw f (owner t, r) z)) t' = R_of (hash_of f) t'.
  by rewrite /R_of; case: (source t') other => // r'; rewrite hash_redraw //; case: eqP => // -[_ ->].
rewrite /mask_of !R' !(L_unchanged _ _ there (notL _)) => /add_injl/add_injl/first_half_inj.
by rewrite /R_of from !hash_redraw // eqxx.
Qed.

Theorem rare_masks t t' c : secret_tweak t -> secret_tweak t' -> t <> t' ->
  rare 1 (fun f => mask_of (hash_of f) t ⊕ mask_of (hash_of f) t' == c).
Proof.
move=> st st' differ; have [there _] := unseen_L st; have [[ok _] [ok' _]] := (st, st').
case: (owner t =P owner t') => [same|other]; last first.
  apply: (rare_value c (unseen_L st)) => f v v'.
  have fixed z : mask_of (hash_of (redraw f (owner t, Expand false) z)) t' = mask_of (hash_of f) t'.
    by rewrite /mask_of (R_beside_L _ _ there ok') (L_unchanged _ _ there); [|move=> b []].
  by rewrite !fixed => /add_injl; apply: mask_inj.
case: ((position t, kind t) =P (position t', kind t')) => [[i j]|factors]; last first.
  apply: (rare_value c (unseen_L st)) => f v v'; have [_ _ _ inj] := field.
  rewrite /mask_of !(R_beside_L _ _ there ok) !(R_beside_L _ _ there ok') -same.
  have swap (R R' x y : block) : R ⊕ x ⊕ (R' ⊕ y) = R ⊕ R' ⊕ (x ⊕ y) by rewrite !addA (addAC R).
  rewrite [LHS in LHS = _]swap [RHS in _ = RHS]swap => /add_injr.
  by move/(inj _ _ _ _ (andP ok).1 (andP ok').1 factors); apply: L_inj.
have {differ} : source t <> source t' by case: (t) (t') differ same i j => ???? [????] /=; congruence.
case from: (source t) => [r|] differ; first exact: rare_by_R st same from (nesym differ).
case from': (source t') differ => [r|] // _.
apply: rare_weaken (@rare_by_R t' t r c st' (esym same) from' _) (leqnn _) _; first by rewrite from.
by move=> f; rewrite addC.
Qed.
End Given.
