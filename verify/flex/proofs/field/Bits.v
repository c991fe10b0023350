(** Binary integers as polynomials over GF(2): bit k is the coefficient of x^k.

    XOR is then the sum, and doubling is the product by x. *)
From Coq Require Import Ascii NArith Lia.
From mathcomp Require Import all_ssreflect ssralg zmodp poly.
From Flex Require Import Bytes Strings.
Set Implicit Arguments.
Unset Strict Implicit.
Import GRing.Theory.

Lemma high_bits v n : (v < 2 ^ N.of_nat n)%num <-> forall i, n <= i -> N.testbit v (N.of_nat i) = false.
Proof.
split=> [lt i /leP le|high]; first by rewrite -(N.mod_small _ _ lt) N.mod_pow2_bits_high //; lia.
suff -> : v = (v mod 2 ^ N.of_nat n)%num by apply/N.mod_lt/N.pow_nonzero.
apply: N.bits_inj => i; have [lt|le] := N.lt_ge_cases i (N.of_nat n); first by rewrite N.mod_pow2_bits_low.
by rewrite N.mod_pow2_bits_high // -(N2Nat.id i) high //; apply/leP; lia.
Qed.

Local Open Scope ring_scope.

Definition poly_of (v : N) : {poly 'F_2} := \poly_(i < N.to_nat (N.size v)) (N.testbit v (N.of_nat i))%:R.
Arguments poly_of : simpl never.

Lemma coef_poly_of v i : (poly_of v)`_i = (N.testbit v (N.of_nat i))%:R.
Proof.
rewrite coef_poly; case: ltnP => // le.
by have := N.size_gt v; rewrite -[N.size v]N2Nat.id => /high_bits ->.
Qed.

Lemma bit_inj (a b : bool) : a%:R = b%:R :> 'F_2 -> a = b. Proof. by case: a b => -[] /eqP. Qed.
Lemma poly_of_inj : injective poly_of.
Proof.
by move=> v w e; apply: N.bits_inj => i; apply: bit_inj; rewrite -(N2Nat.id i) -!coef_poly_of e.
Qed.
Lemma size_poly_of v n : (v < 2 ^ N.of_nat n)%num <-> (size (poly_of v) <= n)%N.
Proof.
split=> [/high_bits high|/leq_sizeP high]; first by apply/leq_sizeP => i le; rewrite coef_poly_of high.
by apply/high_bits => i le; apply: bit_inj; rewrite -coef_poly_of high.
Qed.

Lemma poly_of0 : poly_of 0%num = 0. Proof. by apply/polyP => i; rewrite coef_poly_of coef0. Qed.
Lemma poly_of_pow n : poly_of (2 ^ N.of_nat n)%num = 'X^n.
Proof.
apply/polyP => i; rewrite coef_poly_of coefXn N.pow2_bits_eqb.
by case: N.eqb_spec => [/Nat2N.inj ->|ne]; [rewrite eqxx | case: eqP ne => // ->].
Qed.
Lemma poly_of1 : poly_of 1%num = 1. Proof. exact: (poly_of_pow 0). Qed.
Lemma poly_of_xor v w : poly_of (N.lxor v w) = poly_of v + poly_of w.
Proof.
by apply/polyP => i; rewrite coefD !coef_poly_of N.lxor_spec; do 2!case: (N.testbit _ _); apply/eqP.
Qed.
Lemma poly_addxx (p : {poly 'F_2}) : p + p = 0.
Proof. by apply/polyP => i; rewrite coefD coef0 (addrr_char2 (@char_Fp 2 isT)). Qed.

(** The integer v with one more bit at its low end. *)
Definition push (b : bool) (v : N) : N := (2 * v + N.b2n b)%num.
Lemma poly_of_push b v : poly_of (push b v) = poly_of v * 'X + b%:R.
Proof.
apply/polyP => -[|i]; rewrite coefD coefMX coefMn coefC !coef_poly_of; first by rewrite N.testbit_0_r add0r.
by rewrite Nat2N.inj_succ N.testbit_succ_r mul0rn addr0.
Qed.
Lemma poly_of_double v : poly_of (N.double v) = poly_of v * 'X.
Proof. by rewrite -[RHS]addr0 -(poly_of_push false) /push N.add_0_r. Qed.
Lemma poly_of_xO k : poly_of (Npos k~0) = poly_of (Npos k) * 'X. Proof. exact: (poly_of_double (Npos k)). Qed.
Lemma poly_of_xI k : poly_of (Npos k~1) = poly_of (Npos k) * 'X + 1. Proof. exact: (poly_of_push true (Npos k)). Qed.

Lemma lxor_push a b v w : N.lxor (push a v) (push b w) = push (a (+) b) (N.lxor v w).
Proof. by case: a b v w => -[] [|p] [|q] //=; case: (Pos.lxor p q). Qed.
Lemma to_int_push a b c d e f g h x :
  to_int (Ascii a b c d e f g h :: x) = foldr push (to_int x) [:: a; b; c; d; e; f; g; h].
Proof. by rewrite to_int_cons; cbv [N_of_ascii N_of_digits foldr push N.b2n]; lia. Qed.
Lemma to_int_xor x y : size x = size y -> to_int (xor x y) = N.lxor (to_int x) (to_int y).
Proof.
elim: x y => [|[a b c d e f g h] x IH] [|[a' b' c' d' e' f' g' h'] y] // [/IH {}IH].
by rewrite !to_int_push; cbv [foldr]; rewrite !lxor_push -IH.
Qed.

Definition poly_of_bytes (x : bytes) := poly_of (to_int x).
Lemma size_poly_of_bytes n (x : n.-tuple byte) : (size (poly_of_bytes x) <= 8 * n)%N.
Proof. by apply/size_poly_of; have := to_int_bound x; rewrite size_tuple. Qed.
Lemma poly_of_bytes_inj n (x y : n.-tuple byte) : poly_of_bytes x = poly_of_bytes y -> x = y.
Proof. by move/poly_of_inj => e; apply: val_inj; rewrite /= -(to_intK x) -(to_intK y) e !size_tuple. Qed.
Lemma poly_of_add n (x y : n.-tuple byte) : poly_of_bytes (x ⊕ y) = poly_of_bytes x + poly_of_bytes y.
Proof. by rewrite /poly_of_bytes /add fit_exact ?to_int_xor ?poly_of_xor // ?size_xor !size_tuple ?minnn. Qed.
