(** What Flex itself does not give: R as a free tweak, integrity with no stretch, and OCH under a repeated nonce. *)
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Correctness.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma related_R pi L inverse (R R' : half) i j X (d := fit 64 (R ⊕ R' ++ R ⊕ R')) :
  cipher pi L inverse R i j X ⊕ cipher pi L inverse R' i j (X ⊕ d) = d.
Proof.
have shifted : fit 64 (R' ++ R') = d ⊕ fit 64 (R ++ R).
  apply: eq_bytes => k lt; rewrite nth_add !(nth_fit 64) lt !nth_cat !size_tuple.
  by case: ifP => _; rewrite -nth_add (addC R) addK.
rewrite /cipher shifted -(addA d); move: d (fit 64 _ ⊕ _) {shifted} => d mask.
by rewrite (addA (X ⊕ d)) addK (addC d) (addA _ mask) addKl.
Qed.

Lemma no_stretch pis b key setup_ad N A C : 16 <= size key ->
  exists2 M, size M = size C & open pis (Config Robust b 0 0) key setup_ad N A C = Some M.
Proof.
move=> keyed; rewrite /open keyed; cbv zeta; move: (init _ _ _ _) => K1; move: (pis _) => pi; move: (expand _ _) => L.
rewrite /dec; move: (context _ _ _ _ _) => ctx; exists (wide pi L true ctx C); first exact: size_wide.
by rewrite /= subn0 -(size_wide pi L true ctx C) drop_size take_size /= drop0.
Qed.

Section Repeat.
Variables (pi : permutation) (b : bool) (s : nat) (K1 : state) (L : block) (N A : bytes).
Let c := Config OCH b 0 s.
Let ctx := context pi c K1 N A.
Let E i X := cipher pi L false (out ctx) i 0 X.

Lemma three_blocks (X Y Z : block) : enc pi c K1 L N A (X ++ Y ++ Z) =
  (E 1 X ++ E 2 Y) ++ E 3 Z ++
  take s (out (absorb pi ctx (fit 32 (cipher pi L false (blank 32) 3 2 (fit 64 (fit 32 (X ⊕ Y ⊕ Z))))) TAG)).
Proof.
have [] := @blocks_join 64 [:: X; Y; Z] [::] isT; rewrite !join_cons !cats0; move: (X ++ _) => P whole none.
rewrite -[LHS]/(och_body pi c L false ctx P ++ take s (out (absorb pi ctx (och_check pi L P) TAG))).
rewrite /och_body /och_check whole none -[xor_all _]/(X ⊕ (Y ⊕ (Z ⊕ blank 64))) add0r addA.
by rewrite -[join _]/(E 1 X ++ E 2 Y ++ E 3 Z ++ [::]) (@size0nil _ (xor [::] _)) ?size_xor ?min0n // !cats0 -!catA.
Qed.

(** X X X and Y Y X have the same checksum, and so the same tag. *)
Lemma spliced (X Y : block) :
  take 128 (enc pi c K1 L N A (Y ++ Y ++ Y)) ++ drop 128 (enc pi c K1 L N A (X ++ X ++ X))
  = enc pi c K1 L N A (Y ++ Y ++ X).
Proof.
have two (U V : block) : size (U ++ V) = 128 by rewrite size_cat !size_tuple.
by rewrite 3!three_blocks (take_size_cat _ (two _ _)) (drop_size_cat _ (two _ _)) (addxx X) (addxx Y).
Qed.
End Repeat.

Lemma repeated_nonce pis b s key setup_ad N A (X Y : block) (c := Config OCH b 0 s) :
  (forall b, lawful (pis b)) -> 16 <= s <= 32 -> 16 <= size key ->
  exists C C', [/\ seal pis c key setup_ad N A (X ++ X ++ X) = Some C,
                   seal pis c key setup_ad N A (Y ++ Y ++ Y) = Some C'
                 & open pis c key setup_ad N A (take 128 C' ++ drop 128 C) = Some (Y ++ Y ++ X)].
Proof.
move=> all_lawful /andP[low high] keyed; have ok : valid c by apply/and3P.
rewrite /seal /open ok keyed; do 2!eexists; split; [reflexivity | reflexivity |].
by rewrite spliced; apply: (@dec_enc _ c).
Qed.
