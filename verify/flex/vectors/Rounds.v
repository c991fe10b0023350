(** A permutation of 64 bytes from rounds on a list of n-byte words. It is lawful if each round can be undone. *)
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Strings.
Set Implicit Arguments.
Unset Strict Implicit.

Section Rounds.
Variables (n : nat) (W : Type) (load : n.-tuple byte -> W) (store : W -> n.-tuple byte).
Variables (round undo : nat -> seq W -> seq W) (count : nat).

Definition on_words (f : seq W -> seq W) (x : block) : block := fit 64 (join (map store (f (map load (blocks n x))))).
Definition of_rounds := Permutation (on_words (fun ws => foldl (fun ws r => round r ws) ws (iota 0 count)))
                                    (on_words (fun ws => foldr undo ws (iota 0 count))).

Hypotheses (divides : n %| 64) (loadK : cancel load store) (storeK : cancel store load).

Lemma on_wordsK f g : (forall ws, size (f ws) = size ws) -> cancel f g -> cancel (on_words f) (on_words g).
Proof.
move=> size_f fK x; have pos : 0 < n by apply: dvdn_gt0 divides.
rewrite /on_words fit_exact; last by rewrite size_join size_map size_f size_map size_blocks size_tuple divnK.
rewrite -[X in blocks _ X]cats0 (@blocks_join n _ [::] pos).1 (mapK storeK) fK (mapK loadK).
have none : rest n x = [::] by apply/size0nil/eqP; rewrite size_rest size_tuple.
by rewrite -[join _]cats0 -none join_blocks // fit_id.
Qed.

Lemma rounds_lawful :
  (forall r ws, size (round r ws) = size ws) -> (forall r, cancel (round r) (undo r)) -> lawful of_rounds.
Proof.
move=> size_round roundK.
suff undone : cancel (forward of_rounds) (backward of_rounds) by split=> //; apply: canF_sym.
by apply: on_wordsK; elim: (iota 0 count) => [|r rs IH] ws //=; rewrite IH ?size_round ?roundK.
Qed.
End Rounds.
