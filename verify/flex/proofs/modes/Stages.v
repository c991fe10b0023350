(** Lower bounds on a chance, one stage of the randomness at a time, and the chances that the stages need:
    that table entries spell given strings, that two sums of entries agree, and that a fresh preimage
    begins with a given half. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Security Strings Probability Permutations.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma xor_all_rem n (I : eqType) (f : I -> n.-tuple byte) l i :
  i \in l -> xor_all (map f l) = f i ⊕ xor_all (map f (rem i l)).
Proof.
elim: l => // j l IH; rewrite inE eq_sym [rem _ _]/=; case: eqP => [-> //|_ /IH e].
by rewrite [LHS]/= e addCA.
Qed.

Lemma uniq_family (I J : eqType) (r : seq I) (f : I -> nat -> J) (n : I -> nat) : uniq r ->
  (forall a b i j, a \in r -> b \in r -> i < n a -> j < n b -> f a i = f b j -> a = b /\ i = j) ->
  uniq (flatten [seq mkseq (f a) (n a) | a <- r]).
Proof.
move=> once inj; apply: (@allpairs_uniq_dep _ (fun=> _) _ f r (fun a => iota 0 (n a))) => // [a _|].
  exact: iota_uniq.
move=> _ _ /allpairsPdep[a [i [ra li ->]]] /allpairsPdep[b [j [rb lj ->]]] /= e.
by rewrite !mem_iota in li lj; have [-> ->] := inj _ _ _ _ ra rb li lj e.
Qed.

Definition begins (z x : bytes) := take (size z) x == z.

Lemma begins_cat z x y : begins z (x ++ y) = begins (take (size x) z) x && begins (drop (size x) z) y.
Proof.
rewrite /begins size_drop take_cat size_take; case: ltngtP => [lt|lt|e].
- by rewrite (take_oversize (ltnW lt)) drop_oversize ?(eqP (ltnW lt)) ?take0 ?andbT // ltnW.
- by rewrite take_size -{2}(cat_take_drop (size x) z) eqseq_cat // size_takel // ltnW.
by rewrite e subnn take0 cats0 take_size -e take_size drop_size andbT.
Qed.

Local Open Scope ring_scope.

(** If [good] has nearly the chance 2^-m, and f is then nearly 2^-n, the mean of f is nearly 2^-(m + n). *)
Lemma stage (T : finType) (good : T -> bool) (f : T -> Q) e e' m n : 0 <= e -> 0 <= e' -> (forall t, 0 <= f t) ->
  (1 - e) * (1%N /2^ m) <= Pr good -> (forall t, good t -> (1 - e') * (1%N /2^ n) <= f t) ->
  (1 - (e + e')) * (1%N /2^ (m + n)) <= mean f.
Proof.
move=> e0 e0' f0 likely given; case: (lerP e' 1) => small; last first.
  by rewrite (le_trans _ (mean_ge0 f0)) // mulr_le0_ge0 ?over_ge0 // subr_le0 ler_paddl // ltW.
apply: (@le_trans _ _ (Pr good * ((1 - e') * (1%N /2^ n)))); last first.
  by rewrite -mean_mulr; apply: mean_le => t; case: (good t) (given t); rewrite ?mul1r ?mul0r //; apply.
apply: le_trans (ler_wpmul2r _ likely); last by rewrite mulr_ge0 ?over_ge0 ?subr_ge0.
rewrite mulrACA over_mul ler_wpmul2r ?over_ge0 // mulrBr mulr1 opprD addrA ler_add2l ler_opp2.
by rewrite ler_pimull // ler_subl_addr ler_addl.
Qed.

(** The union bound, given an event. *)
Lemma Pr_avoid (T : finType) (I : eqType) (r : seq I) (given : T -> bool) (bad : I -> T -> bool) eps :
  (forall i, i \in r -> Pr (fun t => bad i t && given t) <= eps * Pr given) ->
  (1 - (size r)%:R * eps) * Pr given <= Pr (fun t => given t && ~~ has (bad^~ t) r).
Proof.
move=> /Pr_has_le rare; rewrite mulrBl mul1r ler_subl_addl {1}(Pr_split (fun t => has (bad^~ t) r)) ler_add2r.
rewrite -mulrA (le_trans _ rare) // Pr_le // => t /andP[yes].
by apply: sub_has => i /= ->.
Qed.

Section Entries.
Variables (J : finType) (n : nat).
Notation tables := {ffun J -> n.-tuple byte}.

Lemma map_update (f : tables) j t l : j \notin l -> map (update f j t) l = map f l.
Proof. by move=> out; apply/eq_in_map => i li; rewrite updateE; case: eqP li out => // -> ->. Qed.

Lemma Pr_stream l z (a : tables -> bool) : uniq l -> (size z <= size l * n)%N ->
  (forall f j t, j \in l -> a (update f j t) = a f) ->
  Pr (fun f : tables => begins z (join (map f l)) && a f) = 1%N /2^ (8 * size z) * Pr a.
Proof.
elim: l z => [[] // _ _ _|j l IH z /andP[new once] fits blind]; first by rewrite /over divr1 mul1r.
under eq_Pr do rewrite map_cons join_cons begins_cat size_tuple -andbA.
rewrite (@Pr_entry _ _ j (fun x : n.-tuple byte => begins (take n z) x)); last first.
  by move=> f t; rewrite map_update // blind ?mem_head.
rewrite IH // => [||f i t li]; last by rewrite blind // inE li orbT.
  rewrite (@Pr_take n (size (take n z))) //; last by rewrite size_take; case: ltnP.
  by rewrite mulrA over_mul -mulnDr -size_cat cat_take_drop.
by rewrite size_drop leq_subLR.
Qed.

(** Strings made of distinct entries begin in any given way with the ideal chance. *)
Lemma Pr_streams (I : eqType) (r : seq I) (from : I -> seq J) (z : I -> bytes) : uniq (flatten (map from r)) ->
  (forall i, i \in r -> size (z i) <= size (from i) * n)%N ->
  Pr (fun f : tables => all (fun i => begins (z i) (join (map f (from i)))) r)
  = 1%N /2^ (8 * sumn [seq size (z i) | i <- r]).
Proof.
elim: r => [_ _|i r IH]; first by rewrite (Pr_true [ffun=> blank n]) // /over divr1.
rewrite map_cons cat_uniq => /and3P[once /hasPn apart others] fits.
rewrite [LHS]Pr_stream ?fits ?mem_head // => [|f j t own].
  by rewrite IH ?over_mul -?mulnDr // => k rk; rewrite fits // inE rk orbT.
apply: eq_in_all => k rk; rewrite map_update //; apply: contraL own => kj.
by apply/apart/flatten_mapP; exists k.
Qed.
End Entries.

Lemma Pr_half (w : half) : Pr (fun X : block => fit 32 X == w) = 1%N /2^ 256.
Proof.
rewrite -(@Pr_take 64 32 w) ?size_tuple //; apply: eq_Pr => X.
by rewrite -(@fit_take 32 X) ?size_tuple.
Qed.

(** Sums over different sets of entries: draw again an entry that only one of them has. *)
Lemma Pr_sums (J : finType) (l l' : seq J) : uniq l -> uniq l' -> ~~ perm_eq l l' ->
  Pr (fun f : {ffun J -> block} => fit 32 (xor_all (map f l)) == fit 32 (xor_all (map f l'))) <= 1%N /2^ 256.
Proof.
move=> once once' differ; wlog [j has_j lacks_j] : l l' once once' {differ} / exists2 j, j \in l & j \notin l'.
  move=> one_way; case: (boolP (all (mem l') l)) => [/allP sub|/allPn]; last exact: one_way.
  case: (boolP (all (mem l) l')) => [/allP sub'|/allPn ?]; last by under eq_Pr do rewrite eq_sym; apply: one_way.
  by case/negP: differ; apply: uniq_perm => // j; apply/idP/idP => [/sub|/sub'].
apply: (@Pr_update_le _ _ j) (over_ge0 _ _) _ => f.
under eq_Pr do rewrite (xor_all_rem _ has_j) !map_update ?mem_rem_uniqF // updateE eqxx fit_add add_move.
by rewrite Pr_half.
Qed.

Lemma half_free total used (p hits given : Q) : (2 * used <= total)%N -> 0 < total%:R :> Q -> 0 <= p ->
  (total - used)%:R * p <= hits * given -> p <= 2%:R * (hits / total%:R) * given.
Proof.
move=> few pos p0 bound; rewrite mulrA mulrAC ler_pdivl_mulr // -mulrA (mulrC p).
apply: le_trans (ler_wpmul2l (ler0n _ 2) bound); rewrite mulrA -natrM ler_wpmul2r // ler_nat.
by clear -few; lia.
Qed.

(** The preimage of a fresh output seldom begins with a half that the other permutations decide. *)
Lemma Pr_preimage (J : finType) es j y (w : {ffun J -> {perm block}} -> half) :
  (size es <= 2 ^ (8 * 64).-1)%N -> y \notin outputs es j ->
  (forall f g : {ffun J -> {perm block}}, (forall i, i != j -> f i = g i) -> w f = w g) ->
  Pr (fun f : {ffun J -> {perm block}} => (fit 32 ((f j)^-1%g y) == w f) && holds es f) <= 2%N /2^ 256 * Pr (holds es).
Proof.
move=> few fresh blind; pose own := [seq e <- es | e.1.1 == j]; pose others := [seq e <- es | e.1.1 != j].
have parts f g : holds es (splice (pred1 j) f g) = holds others f && holds own g.
  rewrite /holds !all_filter -all_predI; apply: eq_all => e; rewrite /= spliceE /=.
  by case: (e.1.1 == j); rewrite ?andbT.
rewrite /Pr (mean_splice (pred1 j)) [X in _ <= _ * X](mean_splice (pred1 j)) -mean_mull; apply: mean_le => f.
have same g : w (splice (pred1 j) f g) = w f by apply: blind => i; rewrite spliceE /= => /negbTE ->.
under eq_mean do rewrite same parts spliceE [pred1 j j]eqxx andbCA.
under [X in _ <= _ * X]eq_mean do rewrite parts.
rewrite [X in X <= _]Pr_const_and [X in _ <= _ * X]Pr_const_and [X in _ <= X]mulrCA ler_wpmul2l ?ler0n //.
have {}fresh : y \notin outputs own j by rewrite /outputs filter_id.
have {}few : (2 * size own <= #|{: block}|)%N.
  have twice b : (0 < b -> size es <= 2 ^ b.-1 -> 2 * size own <= 2 ^ b)%N.
    by clear few; case: b => // b _ le; rewrite expnS leq_mul2l size_filter (leq_trans (count_size _ _) le).
  rewrite card_bytes; exact (twice (8 * 64)%N isT few).
rewrite -[2%N /2^ _]/((2 * 1)%N /2^ _) overM -(Pr_half (w f)) [Pr (fun X : block => _)]Pr_card.
exact: (half_free few (card_gt0Q (blank 64)) (Pr_ge0 _) (Pr_backward (fun X : block => fit 32 X == w f) fresh)).
Qed.
