(** x^512 + x^8 + x^5 + x^2 + 1 is irreducible over GF(2).

    Coq runs Rabin's test on binary integers: modulo f, squaring x 512 times gives x, and squaring it
    256 times gives x plus an element that has an inverse. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg zmodp poly polydiv.
From Flex Require Import Spec Bits Rabin.
Set Implicit Arguments.
Unset Strict Implicit.
Import GRing.Theory.
Local Open Scope ring_scope.

(** Products and squares of polynomials, with no reduction. *)
Fixpoint product (k : positive) (v : N) : N :=
  match k with xH => v | xO k => N.double (product k v) | xI k => N.lxor (N.double (product k v)) v end.
Fixpoint spread (k : positive) : positive :=
  match k with xH => xH | xO k => xO (xO (spread k)) | xI k => xI (xO (spread k)) end.

Lemma poly_of_product k v : poly_of (product k v) = poly_of (Npos k) * poly_of v.
Proof.
elim: k => [k IH|k IH|] /=; last by rewrite poly_of1 mul1r.
  by rewrite poly_of_xor poly_of_double IH poly_of_xI mulrDl mul1r mulrAC.
by rewrite poly_of_double IH poly_of_xO mulrAC.
Qed.
Lemma poly_of_spread k : poly_of (Npos (spread k)) = poly_of (Npos k) ^+ 2.
Proof.
elim: k => [k IH|k IH|] /=; last by rewrite poly_of1 expr1n.
  by rewrite !poly_of_xI poly_of_xO IH sqrrD1 mulr2n poly_addxx addr0 exprMn -mulrA.
by rewrite !poly_of_xO IH exprMn -mulrA.
Qed.

Section Test.
Variables (f : positive) (k : nat) (inverse : positive).

(** Adding a multiple of f. Twice is enough to reduce a product, when the low terms of f are small. *)
Let fold v := N.lxor v (product f (N.shiftr v (N.log2 (Npos f)))).
Let squared v := if v is Npos v then fold (fold (Npos (spread v))) else 0%num.
Definition passes :=
  N.eqb (iter (2 ^ k.+1) squared 2%num) 2 &&
  N.eqb (fold (fold (product inverse (N.lxor (iter (2 ^ k) squared 2%num) 2)))) 1.

Lemma passes_irreducible : size (poly_of (Npos f)) = (2 ^ k.+1).+1 -> passes -> irreducible_poly (poly_of (Npos f)).
Proof.
move=> degree /andP[/N.eqb_spec back /N.eqb_spec away]; apply: (rabin degree) => E into z /eqP zero.
pose value v := (map_poly into (poly_of v)).[z].
have value_xor v w : value (N.lxor v w) = value v + value w by rewrite /value poly_of_xor rmorphD hornerD.
have value_product p v : value (product p v) = value (Npos p) * value v.
  by rewrite /value poly_of_product rmorphM hornerM.
have value_fold v : value (fold v) = value v by rewrite value_xor value_product [value (Npos f)]zero mul0r addr0.
have value0 : value 0%num = 0 by rewrite /value poly_of0 rmorph0 horner0.
have value_x : value 2%num = z by rewrite /value (poly_of_pow 1) map_polyX hornerX.
have powers n : iter n (@square E) z = value (iter n squared 2%num).
  elim: n => [|n IH]; first by rewrite value_x.
  rewrite !iterS IH /square; case: (iter n squared _) => [|v]; first by rewrite value0 expr0n.
  by rewrite !value_fold /value poly_of_spread rmorphX horner_exp.
rewrite !powers back; split=> // same; move/(congr1 value)/eqP: away.
rewrite !value_fold value_product value_xor same -value_x -value_xor value0 mulr0.
by rewrite /value poly_of1 rmorph1 hornerC eq_sym oner_eq0.
Qed.
End Test.

Lemma poly_of_modulus : poly_of modulus = 'X^512 + 'X^8 + 'X^5 + 'X^2 + 1.
Proof. by rewrite -poly_of1 -!poly_of_pow -!poly_of_xor; apply: (congr1 poly_of); vm_compute. Qed.

Lemma size_modulus : size (poly_of modulus) = 513%N.
Proof.
apply/anti_leq/andP; split; first by apply/size_poly_of; vm_compute.
by rewrite ltnNge; apply/negP => /size_poly_of; vm_compute.
Qed.

(** The inverse of x^(2^256) + x. *)
Definition certificate : positive :=
  (0x70fbf290093285fc122e5501d69b7d83d91c4f53091d5ab33a78268b23f04af0 * 2 ^ 256
   + 0xe7b1c509b2b3f77feec8a68b47d291a41162fd74f84b1af22d174edac6c6ce9b)%positive.

Theorem modulus_irreducible : irreducible_poly (poly_of modulus).
Proof.
have := size_modulus; have -> : modulus = Npos (N.succ_pos (N.pred modulus)) by vm_compute.
by move=> degree; apply: (@passes_irreducible _ 8 certificate degree); vm_compute.
Qed.
