(** Means and probabilities over finite sets, and random tables. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Security Strings.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(** * n /2^ bits *)

Lemma pow2_gt0 b : 0 < 2%:R ^+ b :> Q. Proof. by rewrite exprn_gt0 // ltr0n. Qed.
Lemma over_ge0 n b : 0 <= n /2^ b. Proof. by rewrite divr_ge0 ?ler0n // ltW // pow2_gt0. Qed.
Lemma over0 b : 0%N /2^ b = 0. Proof. exact: mul0r. Qed.
Lemma overD m n b : (m + n)%N /2^ b = m /2^ b + n /2^ b. Proof. by rewrite /over natrD mulrDl. Qed.
Lemma overM m n b : (m * n)%N /2^ b = m%:R * (n /2^ b). Proof. by rewrite /over natrM mulrA. Qed.
Lemma over_mul m n a b : (m /2^ a) * (n /2^ b) = (m * n)%N /2^ (a + b).
Proof. by rewrite /over mulf_div natrM exprD. Qed.
Lemma over_scale a n b : n /2^ b = (2 ^ a * n)%N /2^ (a + b).
Proof. by rewrite -over_mul {2}/over natrX divff ?mul1r // gt_eqF // pow2_gt0. Qed.
Lemma over_le m n a b : (m <= n)%N -> (b <= a)%N -> m /2^ a <= n /2^ b.
Proof.
move=> mn /subnK <-; rewrite (over_scale (a - b) n b) ler_pmul2r ?invr_gt0 ?pow2_gt0 // ler_nat.
by rewrite (leq_trans mn) // leq_pmull // expn_gt0.
Qed.
Lemma over_card n m : n%:R / #|{: m.-tuple byte}|%:R = n /2^ (8 * m).
Proof. by rewrite card_bytes natrX. Qed.

(** * Means. A lemma that takes a point t0 needs the set not to be empty. *)

Section Mean.
Variable T : finType.
Implicit Types (f g : T -> Q) (a b : T -> bool).

Lemma card_gt0Q (t0 : T) : 0 < #|T|%:R :> Q. Proof. by rewrite ltr0n; apply/card_gt0P; exists t0. Qed.
Lemma eq_mean f g : f =1 g -> mean f = mean g.
Proof. by move=> e; congr (_ / _); apply: eq_bigr. Qed.
Lemma mean_le f g : (forall t, f t <= g t) -> mean f <= mean g.
Proof. by move=> le; rewrite ler_wpmul2r ?invr_ge0 ?ler0n // ler_sum. Qed.
Lemma mean_const (t0 : T) c : mean (fun _ : T => c) = c.
Proof. by rewrite /mean sumr_const -[c *+ _]mulr_natr mulfK // gt_eqF // card_gt0Q. Qed.
Lemma mean0 : mean (fun _ : T => 0) = 0. Proof. by rewrite /mean big1 // mul0r. Qed.
Lemma mean_ge0 f : (forall t, 0 <= f t) -> 0 <= mean f. Proof. by move=> ?; rewrite -mean0 mean_le. Qed.
Lemma mean_le_const f c : 0 <= c -> (forall t, f t <= c) -> mean f <= c.
Proof.
case: (pickP (@predT T)) => [t0 _|none] pos le; last by rewrite /mean big_pred0 // mul0r.
by rewrite -(mean_const t0 c) mean_le.
Qed.
Lemma meanD f g : mean (fun t => f t + g t) = mean f + mean g.
Proof. by rewrite /mean big_split mulrDl. Qed.
Lemma meanB f g : mean (fun t => f t - g t) = mean f - mean g.
Proof. by rewrite /mean sumrB mulrBl. Qed.
Lemma mean_mull c f : mean (fun t => c * f t) = c * mean f.
Proof. by rewrite /mean -mulr_sumr mulrA. Qed.
Lemma mean_mulr c f : mean (fun t => f t * c) = mean f * c.
Proof. by rewrite /mean -mulr_suml mulrAC. Qed.
Lemma mean_sum I (r : seq I) (f : I -> T -> Q) : mean (fun t => \sum_(i <- r) f i t) = \sum_(i <- r) mean (f i).
Proof. by rewrite /mean exchange_big mulr_suml. Qed.
Lemma mean_inj (h : T -> T) f : injective h -> mean (fun t => f (h t)) = mean f.
Proof. by move=> inj; rewrite /mean [in RHS](reindex_inj inj). Qed.
Lemma mean_close f g eps : 0 <= eps -> (forall t, `|f t - g t| <= eps) -> `|mean f - mean g| <= eps.
Proof.
move=> pos le; rewrite ler_norml ler_oppl opprB -!meanB !mean_le_const // => t.
  exact: le_trans (ler_norm _) (le t).
by apply: le_trans (ler_norm _) _; rewrite distrC.
Qed.

Lemma eq_Pr a b : a =1 b -> Pr a = Pr b. Proof. by move=> e; apply: eq_mean => t; rewrite e. Qed.
Lemma Pr_le a b : (forall t, a t -> b t) -> Pr a <= Pr b.
Proof. by move=> sub; apply: mean_le => t; rewrite ler_nat; case: (a t) (sub t) => // ->. Qed.
Lemma Pr_ge0 a : 0 <= Pr a. Proof. by apply: mean_ge0 => t; apply: ler0n. Qed.
Lemma Pr_le1 a : Pr a <= 1. Proof. by apply: mean_le_const ler01 _ => t; rewrite lern1 leq_b1. Qed.
Lemma Pr_false a : (forall t, ~~ a t) -> Pr a = 0.
Proof. by move=> no; rewrite -mean0; apply: eq_mean => t; rewrite (negbTE (no t)). Qed.
Lemma Pr_true (t0 : T) a : (forall t, a t) -> Pr a = 1.
Proof. by move=> yes; rewrite -(mean_const t0 1); apply: eq_mean => t; rewrite yes. Qed.
Lemma Pr_split b a : Pr a = Pr (fun t => a t && b t) + Pr (fun t => a t && ~~ b t).
Proof. by rewrite -meanD; apply: eq_mean => t; rewrite -natrD; case: (a t) (b t) => -[]. Qed.
Lemma Pr_not (t0 : T) a : Pr (fun t => ~~ a t) = 1 - Pr a.
Proof. by rewrite -(@Pr_true t0 predT) // (Pr_split a predT) addrC addKr. Qed.
Lemma Pr_or a b : Pr (fun t => a t || b t) <= Pr a + Pr b.
Proof. by rewrite -meanD; apply: mean_le => t; rewrite -natrD ler_nat; case: (a t) (b t) => -[]. Qed.
Lemma Pr_has I (r : seq I) (a : I -> T -> bool) : Pr (fun t => has (a^~ t) r) <= \sum_(i <- r) Pr (a i).
Proof.
elim: r => [|i r IH]; first by rewrite big_nil Pr_false.
by rewrite big_cons (le_trans (Pr_or _ _)) // ler_add2l.
Qed.
Lemma Pr_has_le (I : eqType) (r : seq I) (a : I -> T -> bool) eps :
  (forall i, i \in r -> Pr (a i) <= eps) -> Pr (fun t => has (a^~ t) r) <= (size r)%:R * eps.
Proof.
move=> le; rewrite (le_trans (Pr_has _ _)) // -sum1_size natr_sum mulr_suml !big_seq ler_sum // => i.
by rewrite mul1r; apply: le.
Qed.
Lemma Pr_card a : Pr a = #|a|%:R / #|T|%:R.
Proof.
by congr (_ / _); rewrite -sum1_card natr_sum [RHS]big_mkcond; apply: eq_bigr => t _; rewrite unfold_in; case: (a t).
Qed.
Lemma Pr_point (t0 : T) : Pr (fun t => t == t0) = 1 / #|T|%:R.
Proof. by rewrite Pr_card (@eq_card1 _ t0). Qed.
Lemma Pr_unique a : (forall t t', a t -> a t' -> t = t') -> Pr a <= 1 / #|T|%:R.
Proof.
move=> one; case: (pickP a) => [t0 at0|none]; last by rewrite Pr_false ?divr_ge0 ?ler01 ?ler0n // => t; rewrite none.
by rewrite -(Pr_point t0) Pr_le // => t /one/(_ at0) ->.
Qed.
End Mean.

Lemma mean_swap (T U : finType) (f : T -> U -> Q) :
  mean (fun t => mean (fun u => f t u)) = mean (fun u => mean (fun t => f t u)).
Proof. by rewrite /mean -!mulr_suml exchange_big mulrAC. Qed.
Lemma mean_pair (T U : finType) (f : T * U -> Q) : mean f = mean (fun t => mean (fun u => f (t, u))).
Proof.
by rewrite /mean -mulr_suml pair_big card_prod natrM invfM mulrA mulrAC; congr (_ / _ / _); apply: eq_bigr => -[].
Qed.
Lemma Pr_pair (T U : finType) (a : T * U -> bool) : Pr a = mean (fun t => Pr (fun u => a (t, u))).
Proof. exact: mean_pair. Qed.
Lemma Pr_pair_r (T U : finType) (a : T * U -> bool) : Pr a = mean (fun u => Pr (fun t => a (t, u))).
Proof. by rewrite Pr_pair mean_swap. Qed.
Lemma mean_bij (T U : finType) (h : T -> U) (f : U -> Q) : bijective h -> mean (fun t => f (h t)) = mean f.
Proof. by move=> bij; rewrite /mean (bij_eq_card bij) (reindex h) //; apply: onW_bij. Qed.
Lemma Pr_const_and (T : finType) (b : bool) (a : T -> bool) : Pr (fun t => b && a t) = b%:R * Pr a.
Proof. by rewrite -mean_mull; apply: eq_mean => t; rewrite -natrM mulnb. Qed.

(** * Tables *)

Lemma slot_inj (I : eqType) (dom : seq I) : {in dom &, injective (slot dom)}.
Proof.
move=> i j di dj /(congr1 (@nat_of_ord _)); rewrite !inordK ?ltnS ?index_size // => e.
by rewrite -(nth_index i di) e nth_index.
Qed.
Lemma slot_eq (I : eqType) (dom : seq I) i j : i \in dom -> (slot dom i == slot dom j) = (i == j).
Proof.
move=> di; apply/eqP/eqP => [e|-> //]; apply: (slot_inj di) (e).
by move/(congr1 (@nat_of_ord _)): e di; rewrite !inordK ?ltnS ?index_size // -!index_mem => ->.
Qed.

Section Tables.
Variables J T : finType.
Implicit Types (f g : {ffun J -> T}) (X : {ffun J -> T} -> Q).

Definition update f j t : {ffun J -> T} := [ffun i => if i == j then t else f i].
Definition splice (P : pred J) f g : {ffun J -> T} := [ffun i => if P i then g i else f i].
Lemma updateE f j t i : update f j t i = if i == j then t else f i. Proof. exact: ffunE. Qed.
Lemma spliceE P f g i : splice P f g i = if P i then g i else f i. Proof. exact: ffunE. Qed.

(** Drawing one entry again, or those in P, changes nothing. *)
Lemma mean_update j X : mean X = mean (fun f => mean (fun t => X (update f j t))).
Proof.
pose h (w : {ffun J -> T} * T) := (update w.1 j w.2, w.1 j).
have hK : involutive h.
  by case=> f t; congr pair; [apply/ffunP => i|]; rewrite /= !updateE ?eqxx //; case: eqP => // ->.
rewrite -(mean_pair (fun w => X (h w).1)) (mean_inj (fun w => X w.1) (inv_inj hK)) mean_pair.
by apply: eq_mean => f; rewrite /= (mean_const (f j)).
Qed.
Lemma mean_splice P X : mean X = mean (fun f => mean (fun g => X (splice P f g))).
Proof.
pose h (w : {ffun J -> T} * {ffun J -> T}) := (splice P w.1 w.2, splice P w.2 w.1).
have hK : involutive h by case=> f g; congr pair; apply/ffunP => i; rewrite /= !spliceE; case: (P i).
rewrite -(mean_pair (fun w => X (h w).1)) (mean_inj (fun w => X w.1) (inv_inj hK)) mean_pair.
by apply: eq_mean => f; rewrite /= (mean_const f).
Qed.
Lemma Pr_update_le j (a : {ffun J -> T} -> bool) eps :
  0 <= eps -> (forall f, Pr (fun t => a (update f j t)) <= eps) -> Pr a <= eps.
Proof. by move=> pos le; rewrite /Pr (mean_update j); apply: mean_le_const. Qed.

(** An event about one entry is independent of an event that does not read that entry. *)
Lemma Pr_entry j (b : T -> bool) (a : {ffun J -> T} -> bool) :
  (forall f t, a (update f j t) = a f) -> Pr (fun f => b (f j) && a f) = Pr b * Pr a.
Proof.
move=> blind; rewrite {1}/Pr (mean_update j) -mean_mull; apply: eq_mean => f.
by rewrite -mean_mulr; apply: eq_mean => t; rewrite updateE eqxx blind -natrM mulnb.
Qed.
(** Events about distinct entries are independent. *)
Lemma Pr_entries (t0 : T) I (r : seq I) (at_ : I -> J) (b : I -> T -> bool) : uniq (map at_ r) ->
  Pr (fun f : {ffun J -> T} => all (fun i => b i (f (at_ i))) r) = \prod_(i <- r) Pr (b i).
Proof.
elim: r => [|i r IH] /=; first by rewrite big_nil (Pr_true [ffun=> t0]).
case/andP=> fresh /IH {}IH; rewrite big_cons -IH; apply: Pr_entry => f t.
elim: r fresh {IH} => //= i' r IH; rewrite inE negb_or eq_sym => /andP[/negbTE ne /IH ->].
by rewrite updateE ne.
Qed.
End Tables.

(** * Random bytes *)

Lemma mean_cat m n (f : bytes -> Q) :
  mean (fun x : (m + n).-tuple byte => f x)
  = mean (fun x : m.-tuple byte => mean (fun y : n.-tuple byte => f (x ++ y))).
Proof.
pose h (w : m.-tuple byte * n.-tuple byte) := cat_tuple w.1 w.2.
rewrite -(@mean_bij _ _ h) ?mean_pair //; apply: inj_card_bij; last by rewrite card_prod !card_tuple expnD.
by move=> [x y] [x' y'] /(congr1 val)/eqP;
  rewrite eqseq_cat ?size_tuple // => /andP[/eqP/val_inj/= -> /eqP/val_inj/= ->].
Qed.
Lemma Pr_bytes n (x : bytes) : size x = n -> Pr (fun y : n.-tuple byte => tval y == x) = 1%N /2^ (8 * n).
Proof. by move/fit_exact <-; rewrite -over_card -(Pr_point (fit n x)). Qed.
Lemma Pr_bytes_le n (x : bytes) : Pr (fun y : n.-tuple byte => tval y == x) <= 1%N /2^ (8 * n).
Proof. by rewrite -over_card; apply: Pr_unique => y z /eqP <- /eqP/val_inj. Qed.
Lemma mean_take n m (f : bytes -> Q) : (m <= n)%N ->
  mean (fun y : n.-tuple byte => f (take m y)) = mean (fun y : m.-tuple byte => f y).
Proof.
move/subnKC <-; rewrite (mean_cat _ _ (fun y => f (take m y))); apply: eq_mean => x.
by rewrite -(mean_const (blank (n - m)) (f x)); apply: eq_mean => y; rewrite take_size_cat ?size_tuple.
Qed.
Lemma mean_drop n m (f : bytes -> Q) : (m <= n)%N ->
  mean (fun y : n.-tuple byte => f (drop m y)) = mean (fun y : (n - m).-tuple byte => f y).
Proof.
move/subnKC; move: (n - m)%N => d <-; rewrite (mean_cat _ _ (fun y => f (drop m y))) -[RHS](mean_const (blank m)).
by apply: eq_mean => x; apply: eq_mean => y; rewrite drop_size_cat ?size_tuple.
Qed.
Lemma Pr_take n m (x : bytes) :
  (m <= n)%N -> size x = m -> Pr (fun y : n.-tuple byte => take m y == x) = 1%N /2^ (8 * m).
Proof. by move=> le e; rewrite /Pr (mean_take (fun y => (y == x)%:R)) //; apply: Pr_bytes. Qed.
Lemma Pr_take_le n m (x : bytes) : (m <= n)%N -> Pr (fun y : n.-tuple byte => take m y == x) <= 1%N /2^ (8 * m).
Proof. by move=> le; rewrite /Pr (mean_take (fun y => (y == x)%:R)) //; apply: Pr_bytes_le. Qed.
Lemma Pr_drop_le n m (x : bytes) : (m <= n)%N -> Pr (fun y : n.-tuple byte => drop m y == x) <= 1%N /2^ (8 * (n - m)).
Proof. by move=> le; rewrite /Pr (mean_drop (fun y => (y == x)%:R)) //; apply: Pr_bytes_le. Qed.
