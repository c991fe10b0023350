(** Under the tweaks that are never inverted, a random permutation passes for a random function.

    Take a transcript of the permutations. Its two-way edges are as likely in both worlds. Each distinct
    one-way query gets its answer with chance 1 / N from the function, and at most 1 / (N - sigma) from
    the permutation, where N = 2^512. So the transcript loses at most a share sigma^2 / N of its chance. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Permutations Layers CipherEdges.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section NewInputs.
Variables (J T : finType) (t0 : T) (sigma : nat) (d : Q).
Hypothesis share : sigma%:R / #|T|%:R <= d.
Implicit Types es new : seq (J * T * T).

Lemma Pr_new_input es j x y : (size es <= sigma)%N -> x \notin inputs es j ->
  (1 - d) * Pr (holds ((j, x, y) :: es)) <= 1 / #|T|%:R * Pr (holds es).
Proof.
move=> few /(Pr_forward (pred1 y)); rewrite card1 !mul1r ler_pdivl_mull ?(card_gt0Q t0) //.
apply: le_trans; rewrite mulrA ler_wpmul2r ?Pr_ge0 // mulrBr mulr1 ler_subl_addr.
apply: (@le_trans _ _ ((#|T| - size es)%:R + sigma%:R)).
  by rewrite -natrD ler_nat addnC -leq_subLR leq_sub2l.
by rewrite ler_add2l -ler_pdivr_mull ?(card_gt0Q t0) // mulrC.
Qed.

(** Edges with new inputs are hardly more likely than under a random function. *)
Lemma Pr_new_inputs new es : (size new + size es <= sigma)%N -> uniq [seq e.1 | e <- new] ->
  (forall e, e \in new -> e.1 \notin [seq e.1 | e <- es]) ->
  (1 - (size new)%:R * d) * Pr (holds (new ++ es)) <= \prod_(e <- new) (1 / #|T|%:R) * Pr (holds es).
Proof.
have unit_ge0 : 0 <= 1 / #|T|%:R :> Q by rewrite divr_ge0 ?ler01 ?ler0n.
have d_ge0 : 0 <= d by apply: le_trans share; rewrite divr_ge0 ?ler0n.
elim: new => [|[[j x] y] new IH]; first by rewrite big_nil mul0r subr0.
rewrite map_cons cons_uniq [size _]/= => /ltnW few /andP[fresh distinct] apart.
have {}IH := IH few distinct (fun e old => apart e (@mem_behead _ (_ :: new) e old)).
rewrite -[(size new).+1]addn1 natrD [_ * d]mulrDl (mul1r d) opprD addrA; set c := 1 - _ * d in IH *.
have [neg|/ltW pos] := lerP c 0.
  apply: (@le_trans _ _ 0); last by rewrite mulr_ge0 ?Pr_ge0 // prodr_ge0.
  by rewrite mulr_le0_ge0 ?Pr_ge0 // subr_le0 (le_trans neg).
rewrite big_cons -[X in _ <= X]mulrA; apply: le_trans (ler_wpmul2l unit_ge0 IH).
rewrite [X in _ <= X]mulrCA.
apply: le_trans (ler_wpmul2l pos (@Pr_new_input (new ++ es) j x y _ _)); rewrite ?size_cat //.
  rewrite [X in _ <= X]mulrA ler_wpmul2r ?Pr_ge0 // mulrBr mulr1 ler_sub // ler_pimull //.
  by rewrite /c ler_subl_addr ler_addl mulr_ge0 ?ler0n.
apply/inputsP => -[b /(map_f fst)]; rewrite map_cat mem_cat (negbTE fresh).
by rewrite (negbTE (apart _ (mem_head _ _))).
Qed.
End NewInputs.

Section Transcript.
Variables (tweaks : seq tweak) (E : cipher_query -> block) (xs : seq cipher_query).
Hypothesis allowed : all (fun x : cipher_query => (x.1.1 \in tweaks) && (x.1.2 ==> two_way x.1.1)) xs.
Let both := [seq x : cipher_query <- xs | two_way x.1.1].
Let one := undup [seq x : cipher_query <- xs | ~~ two_way x.1.1].

Lemma one_way_query x : x \in one -> [/\ x.1.1 \in tweaks, ~~ two_way x.1.1 & x.1.2 = false].
Proof.
by rewrite mem_undup mem_filter => /andP[/negbTE way /(allP allowed)]; rewrite way implybF => /andP[-> /negbTE].
Qed.

Lemma one_way_inj : {in one &, injective (fun x : cipher_query => (x.1.1, x.2))}.
Proof. by move=> [[t b] X] [[t' b'] X'] /one_way_query[_ _ /= ->] /one_way_query[_ _ /= ->] [-> ->]. Qed.

Lemma agree_by_way E' : agree E' E xs = agree E' E one && agree E' E both.
Proof.
rewrite /agree (eq_all_r (mem_undup _)) !all_filter -all_predI; apply: eq_all => x /=.
by case: (two_way _); rewrite ?andbT.
Qed.

Lemma Pr_mixed :
  Pr (fun w : table tweaks {perm block} * table (points tweaks) block => agree (mixed_cipher w.1 w.2) E xs) =
  \prod_(x <- one) (1 / #|{: block}|%:R) * Pr (holds (cipher_edges tweaks E both)).
Proof.
pose at_ (x : cipher_query) := slot (points tweaks) (x.1.1, x.2).
have distinct : uniq (map at_ one).
  rewrite map_inj_in_uniq ?undup_uniq // => x x' ox ox' /eqP; rewrite slot_eq; first by move/eqP; apply: one_way_inj.
  by have [t _ _] := one_way_query ox; apply: (@allpairs_f _ _ _ pair); rewrite ?mem_enum.
rewrite -(eq_bigr _ (fun x _ => Pr_point (E x))) -(Pr_entries (blank 64) (fun x Y => Y == E x) distinct).
rewrite mulrC -Pr_both; apply: eq_Pr => w; rewrite agree_by_way andbC -agree_ideal.
congr andb; apply: eq_in_all => x; rewrite /mixed_cipher; first by rewrite mem_filter => /andP[->].
by case/one_way_query=> _ /negbTE ->.
Qed.

Lemma switch_ratio sigma : (size xs <= sigma)%N ->
  (1 - (sigma * sigma)%N /2^ 256) * Pr (fun Es : table tweaks {perm block} => agree (ideal_cipher Es) E xs) <=
  Pr (fun w : table tweaks {perm block} * table (points tweaks) block => agree (mixed_cipher w.1 w.2) E xs).
Proof.
move=> short; pose edges := cipher_edges tweaks E.
have few : (size one + size both <= sigma)%N.
  apply: leq_trans short; rewrite -(count_predC (fun x : cipher_query => two_way x.1.1) xs) addnC -!size_filter.
  by rewrite leq_add2l size_undup.
have share : sigma%:R / #|{: block}|%:R <= sigma /2^ 256 by rewrite over_card; apply: over_le.
have := @Pr_new_inputs _ _ (blank 64) _ _ share (edges one) (edges both).
rewrite Pr_mixed big_map !size_map => /(_ few) ratio; apply: le_trans (ratio _ _).
- have <- : Pr (holds (edges one ++ edges both)) = Pr (fun Es : table tweaks _ => agree (ideal_cipher Es) E xs).
    by apply: eq_Pr => Es; rewrite agree_by_way holds_cat !agree_ideal.
  apply: ler_wpmul2r; first exact: Pr_ge0.
  rewrite -overM ler_add2l ler_opp2; apply: over_le (leqnn _).
  by rewrite leq_mul // (leq_trans (leq_addr _ _) few).
- rewrite -map_comp map_inj_in_uniq ?undup_uniq // => x x' ox ox' /eqP.
  have [[t _ fwd] [_ _ fwd']] := (one_way_query ox, one_way_query ox').
  by rewrite /= fwd fwd' xpair_eqE slot_eq // -xpair_eqE => /eqP; apply: one_way_inj.
move=> _ /mapP[x /one_way_query[t way _] ->]; rewrite -map_comp; apply/mapP => -[x'].
rewrite mem_filter => /andP[way' _] /(congr1 fst)/eqP; rewrite /= slot_eq // => /eqP same.
by rewrite same way' in way.
Qed.
End Transcript.

Theorem switch_step_holds : switch_step.
Proof.
move=> sigma tweaks adv pis hash limits; pose Es0 : table tweaks {perm block} := [ffun=> 1%g].
pose W := [finType of table tweaks {perm block} * table (points tweaks) block].
rewrite distrC; apply: (@coefficients _ _ W _ (Es0, [ffun=> blank 64]) Es0
  (fun w => cipher_oracle pis hash (mixed_cipher w.1 w.2)) (fun Es => cipher_oracle pis hash (ideal_cipher Es))).
  exact: over_ge0.
move=> Es; cbv zeta; have [short allowed] := limits (cipher_oracle pis hash (ideal_cipher Es)).
under eq_Pr => w do rewrite agree_cipher_oracle !agree_refl !andTb.
under [X in _ <= X]eq_Pr => w do rewrite agree_cipher_oracle !agree_refl !andTb.
exact: switch_ratio.
Qed.
