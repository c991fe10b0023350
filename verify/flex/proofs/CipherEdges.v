(** A transcript of the cipher game as edges of permutations.

    A query and its answer say that one permutation maps one point to another, whichever way it was asked.
    So two worlds agree on a transcript when the permutations of the first hold the edges of the second. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Probability Adversaries Permutations.
Set Implicit Arguments.
Unset Strict Implicit.

Definition edge_of J (j : J) (inverse : bool) (X Y : block) : J * block * block :=
  (j, if inverse then Y else X, if inverse then X else Y).

Lemma apply_edge (pi : {perm block}) inverse X Y :
  (apply (of_perm pi) inverse X == Y) = (pi (if inverse then Y else X) == if inverse then X else Y).
Proof. by case: inverse; rewrite //= (canF_eq (permKV _)) eq_sym. Qed.

Definition pi_edges (pis : perms) (xs : seq pi_query) :=
  [seq edge_of x.1.1 x.1.2 x.2 (apply (ideal pis x.1.1) x.1.2 x.2) | x <- xs].
Definition cipher_edges tweaks (E : cipher_query -> block) (xs : seq cipher_query) :=
  [seq edge_of (slot tweaks x.1.1) x.1.2 x.2 (E x) | x : cipher_query <- xs].

Lemma agree_pi pis pis' xs : agree (pi_answer pis) (pi_answer pis') xs = holds (pi_edges pis' xs) pis.
Proof. by rewrite /holds all_map; apply: eq_all => x; apply: apply_edge. Qed.
Lemma agree_ideal tweaks (Es : table tweaks {perm block}) E xs :
  agree (ideal_cipher Es) E xs = holds (cipher_edges tweaks E xs) Es.
Proof. by rewrite /holds all_map; apply: eq_all => x; apply: apply_edge. Qed.

Lemma agree_refl X (Y : eqType) (o : X -> Y) xs : agree o o xs.
Proof. by elim: xs => //= x xs ->; rewrite eqxx. Qed.
Lemma agree_cipher_oracle pis hash E pis' hash' E' xs :
  agree (cipher_oracle pis hash E) (cipher_oracle pis' hash' E') xs =
  [&& agree (pi_answer pis) (pi_answer pis') (lefts xs), agree hash hash' (lefts (rights xs))
    & agree E E' (rights (rights xs))].
Proof. by rewrite {1}/agree all_sides (all_sides _ (rights xs)). Qed.

Lemma holds_cat (J T : finType) (es es' : seq (J * T * T)) pis : holds (es ++ es') pis = holds es pis && holds es' pis.
Proof. exact: all_cat. Qed.

(** Events about the two halves of a pair are independent. *)
Lemma Pr_both (T U : finType) (a : T -> bool) (b : U -> bool) :
  Pr (fun w : T * U => a w.1 && b w.2) = (Pr a * Pr b)%R.
Proof. by rewrite Pr_pair -mean_mulr; apply: eq_mean => t; apply: (Pr_const_and (a t) b). Qed.
