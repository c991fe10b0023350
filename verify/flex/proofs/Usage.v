(** The usage limits: each of the four terms of a bound is at most 2^-32. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma small_term n e bits margin : n <= 2 ^ e -> e + margin <= bits -> (n /2^ bits <= 1%N /2^ margin)%R.
Proof. by move=> small room; rewrite (over_scale e 1) muln1; apply: over_le. Qed.

Lemma mul_pow m n a b : m <= 2 ^ a -> n <= 2 ^ b -> m * n <= 2 ^ (a + b).
Proof. by rewrite expnD; apply: leq_mul. Qed.

Lemma add_pow m n a b : m <= 2 ^ a -> n <= 2 ^ b -> m + n <= 2 ^ (maxn a b).+1.
Proof.
move=> ma nb; rewrite expnS mul2n -addnn leq_add //.
  by rewrite (leq_trans ma) // leq_exp2l // leq_maxl.
by rewrite (leq_trans nb) // leq_exp2l // leq_maxr.
Qed.

Lemma halves (x y : Q) bits : (x <= 1%N /2^ bits.+1 -> y <= 1%N /2^ bits.+1 -> x + y <= 1%N /2^ bits)%R.
Proof. by move=> a b; rewrite (le_trans (ler_add a b)) // -overD (over_scale 1 1 bits). Qed.

Theorem within_usage_limits : usage_limits.
Proof.
have two : 2 <= 2 ^ 1 by [].
split=> [k u sigma p s [u' p' sigma' v q d] row s16 /= us ss ps vs qs | t s s16 ts].
  have /andP[keys chains] : (1 + u + (maxn (maxn u p).+1 sigma).+1 + 32 <= 8 * k)
                            && (sigma + (maxn sigma p).+1 + 32 <= 249).
    by move: row; rewrite !inE => /or3P[] /eqP[-> -> -> ->].
  rewrite overD; apply: halves; apply: halves.
  - exact: small_term (mul_pow (mul_pow two us) (add_pow (add_pow us ps) ss)) keys.
  - exact: small_term (mul_pow ss (add_pow ss ps)) chains.
  - by apply: small_term (mul_pow two vs) _; move: s16; clear; lia.
  - by apply: small_term qs _; move: s16; clear; lia.
have offsets : 2 * (33 - s) <= 2 ^ 6 by rewrite -[2 ^ 6]/64; move: s16; clear; lia.
apply: halves.
  by apply: small_term (mul_pow ts ts) _; move: s16; clear; lia.
by apply: small_term (mul_pow (mul_pow offsets ts) ts) _; move: s16; clear; lia.
Qed.
