(** PMAC over a random function. Distinct strings sum it over distinct sets of points, so they collide with a
    chance of 2^-256. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Layers Stages.
Set Implicit Arguments.
Unset Strict Implicit.

Definition pmac_points (id : subkey) (X : bytes) : seq (tweak * block) :=
  (Tweak id None (size (blocks 64 X)) 3, pad 64 (rest 64 X))
  :: mkseq (fun i => (Tweak id None i.+1 0, nth (blank 64) (blocks 64 X) i)) (size (blocks 64 X)).

Lemma a_pmacE E id X : a_pmac E id X = fit 32 (xor_all [seq E (x.1, false, x.2) | x <- pmac_points id X]).
Proof. by rewrite /a_pmac /pmac_points addC map_cons -map_comp. Qed.

Lemma pmac_points_uniq id X : uniq (pmac_points id X).
Proof.
rewrite cons_uniq mkseq_uniq => [|i j /(congr1 (position \o fst))[] //].
by rewrite andbT; apply/mapP => -[i _ /(congr1 (kind \o fst))].
Qed.

Lemma pmac_points_inj id X Y : {subset pmac_points id X <= pmac_points id Y} -> X = Y.
Proof.
move=> sub; have /predU1P[|/mapP[i _ /(congr1 (kind \o fst))] //] := sub _ (mem_head _ _).
case/pair_equal_spec=> /(congr1 position) count /pad_inj; rewrite !size_rest !ltn_mod => /(_ isT isT) same.
rewrite -(@join_blocks 64 X) // -(@join_blocks 64 Y) // same; congr (join _ ++ _).
apply: (eq_from_nth (x0 := blank 64) count) => i lt.
have /sub : (Tweak id None i.+1 0, nth (blank 64) (blocks 64 X) i) \in pmac_points id X.
  by rewrite in_cons; apply/orP; right; apply/mapP; exists i; rewrite ?mem_iota.
by case/predU1P=> [/(congr1 (kind \o fst)) //|/mapP[j _ /pair_equal_spec[[<-]]]].
Qed.

Section Tables.
Variables (u sigma : nat) (tweaks : seq tweak).
Hypothesis covered : forall t, small_tweak u sigma t -> t \in tweaks.

Lemma small_point (x : tweak * block) : small_tweak u sigma x.1 -> x \in points tweaks.
Proof. by case: x => t X /covered ?; apply: (@allpairs_f _ _ _ pair); rewrite ?mem_enum. Qed.

Lemma pmac_point id X x : small_subkey u sigma id -> size X <= 64 * sigma -> x \in pmac_points id X ->
  [/\ x \in points tweaks, ~~ two_way x.1 & kind x.1 != 1].
Proof.
move=> small le; have {le} : size (blocks 64 X) <= sigma by rewrite size_blocks; lia.
rewrite /pmac_points; move: (size _) => m le /predU1P[->|/mapP[i + ->]].
  by split=> //; apply: small_point; rewrite /small_tweak /= small le.
by rewrite mem_iota => lt; split=> //; apply: small_point; rewrite /small_tweak /= small (leq_trans lt).
Qed.

Definition pmac_of (f : table (points tweaks) block) id X : half :=
  fit 32 (xor_all (map f (map (slot (points tweaks)) (pmac_points id X)))).

Theorem Pr_pmac id X Y : small_subkey u sigma id -> size X <= 64 * sigma -> size Y <= 64 * sigma -> X != Y ->
  (Pr (fun f => pmac_of f id X == pmac_of f id Y) <= 1%N /2^ 256)%R.
Proof.
move=> small lX lY differ.
have inj Z x y : size Z <= 64 * sigma -> x \in pmac_points id Z ->
    slot (points tweaks) x = slot (points tweaks) y -> x = y.
  by move=> lZ /(pmac_point small lZ)[inside _ _] /eqP; rewrite (slot_eq _ inside) => /eqP.
have once Z : size Z <= 64 * sigma -> uniq (map (slot (points tweaks)) (pmac_points id Z)).
  by move=> lZ; rewrite map_inj_in_uniq ?pmac_points_uniq // => x y /(inj _ _ y lZ).
apply: Pr_sums (once _ lX) (once _ lY) _; apply: contra differ => /perm_mem same.
apply/eqP/(@pmac_points_inj id) => x own; move: (map_f (slot (points tweaks)) own).
by rewrite same => /mapP[y ? /(inj _ _ _ lX own) ->].
Qed.
End Tables.
