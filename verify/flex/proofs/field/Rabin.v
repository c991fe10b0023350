(** Rabin's test, for a polynomial f over GF(2) whose degree n is a power of two.

    Let every root z of f, in any field, come back after n squarings but not after n / 2. Then z, z^2, z^4, ...
    are n distinct elements, since a shorter period would divide n / 2. A factor of f with the root z has them
    all as roots, so it has degree n. *)
From mathcomp Require Import all_ssreflect ssralg countalg finalg zmodp poly polydiv closed_field.
Set Implicit Arguments.
Unset Strict Implicit.
Import GRing.Theory.

Section Period.
Variables (T : eqType) (g : T -> T) (z : T).

Lemma period_multiple d n : iter d g z = z -> d %| n -> iter n g z = z.
Proof. by move=> back /dvdnP[m ->]; elim: m => // m IH; rewrite mulSn iterD IH. Qed.

Lemma period_gcd n d : 0 < n -> iter n g z = z -> iter d g z = z -> iter (gcdn n d) g z = z.
Proof.
case/(Bezoutl d) => a _ multiple back_n back_d.
by rewrite -[RHS](period_multiple back_n multiple) iterD (period_multiple back_d (dvdn_mull a (dvdnn d))).
Qed.

Lemma full_period k : iter (2 ^ k.+1) g z = z -> iter (2 ^ k) g z <> z -> uniq (mkseq (fun i => iter i g z) (2 ^ k.+1)).
Proof.
move=> back away; rewrite map_inj_in_uniq ?iota_uniq // => i j; rewrite !mem_iota !add0n /=.
wlog lt : i j / i < j => [sym li lj e|_ lj e]; first by case: (ltngtP i j) => // /sym => [|-> //]; apply.
pose d := 2 ^ k.+1 - j + i.
have back_d : iter d g z = z by rewrite iterD e -iterD subnK // ltnW.
have short : d < 2 ^ k.+1 by rewrite -[X in _ < X](subnK (ltnW lj)) ltn_add2l.
case: away; apply: period_multiple (period_gcd (expn_gt0 2 k.+1) back back_d) _.
have : gcdn (2 ^ k.+1) d < 2 ^ k.+1.
  by apply: leq_ltn_trans short; rewrite dvdn_leq ?dvdn_gcdr // addn_gt0 subn_gt0 lj.
by case/(@dvdn_pfactor 2 _ _ isT): (dvdn_gcdl (2 ^ k.+1) d) => m _ ->; rewrite ltn_exp2l // dvdn_Pexp2l.
Qed.
End Period.

Local Open Scope ring_scope.

Definition square (R : ringType) (z : R) := z ^+ 2.

Lemma root_square (E : fieldType) (into : {rmorphism 'F_2 -> E}) q z :
  root (map_poly into q) z -> root (map_poly into q) (square z).
Proof.
have two : 2%N \in [char E] by apply: (rmorph_char into); apply: char_Fp.
move/(rmorph_root [rmorphism of Frobenius_aut two]); rewrite -map_poly_comp (@eq_map_poly _ _ _ into) // => c /=.
by rewrite Frobenius_autE -rmorphX; congr (into _); apply/eqP; case: c => -[|[]].
Qed.

Theorem rabin k (f : {poly 'F_2}) : size f = (2 ^ k.+1).+1 ->
  (forall (E : fieldType) (into : {rmorphism 'F_2 -> E}) z, root (map_poly into f) z ->
     iter (2 ^ k.+1) (@square E) z = z /\ iter (2 ^ k) (@square E) z <> z) ->
  irreducible_poly f.
Proof.
move=> degree test; split=> [|q proper divides]; first by rewrite degree ltnS expn_gt0.
have f0 : f != 0 by rewrite -size_poly_gt0 degree.
have q0 := dvdpN0 divides f0; rewrite -dvdp_size_eqp // eqn_leq dvdp_leq //= degree.
have /countable_field_extension[E [into [z zero _]]] : (1 < size q)%N by rewrite ltn_neqAle eq_sym proper size_poly_gt0.
have [|back away] := test E into z; first by case/dvdpP: divides => r ->; rewrite rmorphM rootM zero orbT.
have := @max_poly_roots _ (map_poly into q) _ _ _ (full_period back away).
rewrite size_mkseq size_map_poly map_poly_eq0; apply=> //; apply/allP => _ /mapP[i _ ->].
by elim: i => //= i; apply: root_square.
Qed.
