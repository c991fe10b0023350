(** T3: distinct tweaks have distinct, nonzero factors, and multiplying by a nonzero factor is injective.

    The Gray code is injective and keeps the length of an integer. [times] is the product modulo an
    irreducible polynomial of degree 512, and that has no zero divisors. *)
From Coq Require Import NArith Lia.
From mathcomp Require Import all_ssreflect ssralg zmodp poly polydiv.
From Flex Require Import Bytes Spec Security Strings Bits Irreducible.
Set Implicit Arguments.
Unset Strict Implicit.
Import GRing.Theory.

Lemma gray_inj : injective gray.
Proof.
move=> i j /N.lxor_eq_0_iff e; apply/N.lxor_eq.
have : gray (N.lxor i j) = 0%num.
  by rewrite -e /gray N.shiftr_lxor !N.lxor_assoc -(N.lxor_assoc j) (N.lxor_comm j (N.shiftr i 1)) N.lxor_assoc.
move: (N.lxor i j) => d /N.lxor_eq; rewrite -N.div2_spec; have := N.div2_odd d; lia.
Qed.
Lemma gray_bound n i : (i < 2 ^ N.of_nat n -> gray i < 2 ^ N.of_nat n)%num.
Proof.
move/high_bits => high; apply/high_bits => k le.
by rewrite N.lxor_spec N.shiftr_spec' N.add_1_r -Nat2N.inj_succ !high // leqW.
Qed.

Lemma factor_inj i j i' j' : j < 4 -> j' < 4 -> factor i j = factor i' j' -> (i, j) = (i', j').
Proof.
rewrite /factor => /ltP lj /ltP lj' e.
by have [/gray_inj/Nat2N.inj -> ->] : gray (N.of_nat i) = gray (N.of_nat i') /\ j = j' by lia.
Qed.
Lemma factor_range i j : in_range i j -> (0 < factor i j < 2 ^ 512)%num.
Proof.
case/and3P=> /N.ltb_lt/(@gray_bound 510) li lj /eqP nonzero; split.
  by apply/N.neq_0_lt_0 => zero; apply/nonzero/factor_inj.
have -> : (2 ^ 512 = 4 * 2 ^ N.of_nat 510)%num by vm_compute.
by move: (N.pow _ _) li (elimT ltP lj); rewrite /factor; lia.
Qed.

Local Open Scope ring_scope.

Section Modulo.
Variables (n : nat) (f : {poly 'F_2}).
Hypothesis degree : size f = n.+1.
Implicit Types p q c : {poly 'F_2}.

Lemma size_reduced p : (size (p %% f)%R <= n)%N.
Proof. by rewrite -ltnS -degree ltn_modp -size_poly_gt0 degree. Qed.
Lemma size_sum p q : (size p <= n)%N -> (size q <= n)%N -> (size (p + q)%R <= n)%N.
Proof. by move=> lp lq; rewrite (leq_trans (size_add _ _)) // geq_max lp. Qed.

(** A polynomial of degree at most n is reduced by adding f at most once. *)
Lemma reduce_once p : (size p <= n.+1)%N -> f`_n = 1 -> forall b : bool, p`_n = b%:R ->
  p %% f = if b then p + f else p.
Proof.
move=> /leq_sizeP high monic b top; have -> : p %% f = (if b then p + f else p) %% f.
  by case: (b); rewrite // modpD modpp addr0.
apply: modp_small; rewrite degree ltnS; apply/leq_sizeP => i; rewrite leq_eqVlt => /orP[/eqP <-|lt].
  by case: b top => // top; rewrite coefD top monic; apply/eqP.
by case: (b); rewrite ?coefD high // nth_default ?degree ?addr0.
Qed.

Lemma product_inj c p q : irreducible_poly f -> c != 0 -> (size c <= n)%N -> (size p <= n)%N -> (size q <= n)%N ->
  (c * p) %% f = (c * q) %% f -> p = q.
Proof.
move=> irreducible c0 lc lp lq e; have small r : f %| r -> (size r <= n)%N -> r = 0.
  by move=> /modp_eq0 zero le; rewrite -zero modp_small ?degree.
have coprime : coprimep f c.
  apply/coprimepP => d /(irredp_XsubCP irreducible)[//|same]; rewrite (eqp_dvdl _ same) => /small/(_ lc) zero.
  by rewrite zero eqxx in c0.
apply/subr0_eq/small; last by rewrite size_sum ?size_opp.
by rewrite -(Gauss_dvdpr _ coprime) mulrBr /dvdp modpD modpN e subrr.
Qed.
End Modulo.

Section Times.
Variable f : {poly 'F_2}.
Hypothesis is_f : poly_of modulus = f.
Let degree : size f = 513%N. Proof. by rewrite -is_f; apply: size_modulus. Qed.

Lemma poly_of_times_x v p : poly_of v = p %% f -> poly_of (times_x v) = (p * 'X) %% f.
Proof.
move=> e; rewrite mulrC -modp_mul mulrC -e -poly_of_double.
rewrite (reduce_once degree _ _ (coef_poly_of (N.double v) 512)).
- by rewrite /times_x -[N.of_nat 512]/512%num; case: (N.testbit _ _); first rewrite poly_of_xor is_f.
- rewrite poly_of_double e; apply: leq_trans (size_mul_leq _ _) _.
  by rewrite size_polyX addn2; apply: (size_reduced degree).
by rewrite -is_f coef_poly_of (_ : N.testbit _ _ = true); [|vm_compute].
Qed.

Lemma poly_of_times_pos k v : poly_of v = poly_of v %% f ->
  poly_of (times_pos k v) = (poly_of (Npos k) * poly_of v) %% f.
Proof.
move=> small; elim: k => [k IH|k IH|]; cbn [times_pos]; last by rewrite poly_of1 mul1r.
  by rewrite poly_of_xor (poly_of_times_x IH) poly_of_xI mulrDl mul1r modpD -small mulrAC.
by rewrite (poly_of_times_x IH) poly_of_xO mulrAC.
Qed.

Lemma poly_of_times k (L : block) : poly_of_bytes (times k L) = (poly_of k * poly_of_bytes L) %% f.
Proof.
rewrite /times /poly_of_bytes (fit_exact (size_of_int _ _)); set v := (X in of_int _ X).
have e : poly_of v = (poly_of k * poly_of (to_int L)) %% f.
  rewrite {}/v; case: k => [|k]; first by rewrite poly_of0 mul0r mod0p.
  by apply/poly_of_times_pos/esym/modp_small; rewrite degree; apply: (size_poly_of_bytes L).
by rewrite (@of_intK 64 v); [|apply/size_poly_of; rewrite e; apply: (size_reduced degree)].
Qed.

Lemma times_add k k' L : times k L ⊕ times k' L = times (N.lxor k k') L.
Proof. by apply: poly_of_bytes_inj; rewrite poly_of_add !poly_of_times poly_of_xor mulrDl modpD. Qed.

Lemma times_inj k : k <> 0%num -> (size (poly_of k) <= 512)%N -> injective (times k).
Proof.
move=> nonzero small L L' /(congr1 (fun x : block => poly_of_bytes x)); rewrite !poly_of_times => e.
apply/poly_of_bytes_inj/(product_inj degree _ _ small (size_poly_of_bytes L) (size_poly_of_bytes L') e).
  by rewrite -is_f; apply: modulus_irreducible.
by rewrite -poly_of0; apply/eqP => /poly_of_inj.
Qed.
End Times.

Theorem masks_distinct : T3.
Proof.
have small i j : in_range i j -> (size (poly_of (factor i j)) <= 512)%N.
  by case/factor_range => _ lt; apply/size_poly_of; apply: lt.
have distinct i j i' j' : in_range i j -> in_range i' j' -> factor i j = factor i' j' -> (i, j) = (i', j').
  by case/and3P=> _ lj _ /and3P[_ lj' _]; apply: factor_inj.
split=> [|i j i' j' range range'|i j range|i j i' j' range range' differ L L'].
- by rewrite -poly_of_modulus; apply: modulus_irreducible.
- by split; [apply: factor_range | apply: distinct].
- by apply: (times_inj erefl _ (small _ _ range)); apply/N.neq_0_lt_0; case: (factor_range range).
rewrite !(times_add erefl); apply: (times_inj erefl); first by move/N.lxor_eq/(distinct _ _ _ _ range range').
by rewrite poly_of_xor; apply: size_sum; apply: small.
Qed.
