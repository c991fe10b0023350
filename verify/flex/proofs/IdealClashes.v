(** The chance of a [clash] in the ideal world. Only the fresh answer to a sealing can cause one.
    The [risk] that it clashes with an earlier request has three terms:
    - both draw an IV under one subkey, and the tags are equal: q d / 2^8s over all pairs;
    - 32 or more given bytes are hit (a first block, or a ciphertext with a hashed nonce): 2 sigma^2 / 2^256;
    - any other ciphertext that was opened before is hit. The sealings that could hit it have distinct
      payloads, which are shorter than it by the tag: 1 / 2^8s for each opening. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Spec Security Strings Probability Layers IdealPaths.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition compatible (x y : request * option bytes) := ~~ clash x y && ~~ clash y x.

Definition share_ivs (r r' : request) := draws_iv r && (draws_iv r' && (under r' == under r)).
(** The sealing r' could give the ciphertext of the opening r, and its nonce is not hashed. *)
Definition could_give (r r' : request) :=
  [&& ~~ sealing r, forbidden r' (Some (text r)) r, sealed_size r' == size (text r) & hidden (cfg (under r')) != 32].

Lemma opening_compatible x r : ~~ sealing r -> ~~ forbidden x.1 x.2 r -> compatible x (r, None).
Proof.
case: x => r' a' /negbTE opens /negbTE allowed.
by rewrite /compatible /clash allowed /forbidden /draws_iv opens /= !andbF.
Qed.

(** The ways in which the answer C to r' clashes with an earlier request r. *)
Lemma sealing_clash r a r' C : sealing r' -> ~~ forbidden r a r' -> ~~ compatible (r, a) (r', Some C) ->
  (share_ivs r r' && (drop (payload_size r') C == drop (payload_size r) (odflt [::] a)))
  || ((~~ draws_iv r' && (0 < hidden (cfg (under r')))) && (take 64 C == take 64 (odflt [::] a)))
  || ((~~ sealing r && forbidden r' (Some (text r)) r) && (C == text r)).
Proof.
move=> seals allowed; rewrite negb_and !negbK /clash (negbTE allowed) /share_ivs /=.
case/orP=> [/orP[]|/or3P[]].
- by case/and4P=> -> -> /eqP -> /eqP ->; rewrite !eqxx.
- by case/and5P=> _ /andP[_ ->] /eqP -> -> /eqP ->; rewrite !eqxx orbT.
- case/and4P=> _ /eqP id /eqP A; move: allowed; rewrite /forbidden seals id A !eqxx /=.
  case: (sealing r) => /=; first by rewrite (eq_sym (nonce r)) (eq_sym (text r)) => /negbTE ->.
  by move=> _ /andP[-> /eqP[->]]; rewrite eqxx orbT.
- by case/and4P=> -> -> -> ->.
- by case/and5P=> /andP[_ ->] _ _ -> ->; rewrite orbT.
Qed.

Lemma few_strings (xs : seq bytes) n : uniq xs -> all (fun x => size x == n) xs -> size xs <= 2 ^ (8 * n).
Proof.
move=> distinct /allP sized; rewrite -card_bytes -(size_map (fit n)) -(card_uniqP _) ?max_card //.
by rewrite map_inj_in_uniq // => x y /sized/eqP sx /sized/eqP sy; apply: fit_inj; rewrite sx.
Qed.

Section Risk.
Variables (target : pred config) (l : limits) (s : nat).
Hypothesis targets : forall c, target c -> ~~ robust c && (s <= stretch c).
Implicit Types h : history.

Lemma few_could_give h r : within target l h ->
  count (fun y => could_give r y.1) h <= 2 ^ (8 * (size (text r) - stretch (cfg (under r)))).
Proof.
case=> _ /allP formed apart _ _; pose n := hidden (cfg (under r)).
pose shown r' := if n == 0 then [::] else nonce r'.
have facts y : y \in [seq y <- h | could_give r y.1] ->
    [/\ sealing y.1, under y.1 = under r, ad y.1 = ad r, n == 0 -> nonce y.1 = nonce r
      & size (shown y.1) = n /\ sealed_size y.1 = size (text r)].
  rewrite mem_filter => /andP[/and4P[/negbTE opens /and4P[seals /eqP id /eqP A]]].
  rewrite opens id -/n lt0n => /andP[N _] /eqP sized /negbTE plain /formed/andP[/andP[_]].
  rewrite seals /enc_takes id -/n !inE plain /shown => takes _.
  by case: (n =P 0) N takes => [-> /eqP|_ _ /eqP].
rewrite -size_filter -(size_map (fun y => shown y.1 ++ text y.1)); apply: few_strings.
  rewrite uniq_pairwise pairwise_map; apply: sub_in_pairwise (allss _) (pairwise_filter _ apart).
  move=> x y /facts[sx ix ax nx [lx _]] /facts[sy iy ay ny [ly _]]; apply: contra.
  rewrite eqseq_cat ?lx ?ly // /forbidden sx sy ix iy ax ay !eqxx /shown => /andP[+ ->].
  by rewrite orbT andbT /=; case: (n == 0) nx ny => // -> // ->.
rewrite all_map; apply/allP => y /facts[_ id _ _ [ly <-]].
by rewrite /= size_cat ly /sealed_size /payload_size id addnK.
Qed.

Local Open Scope ring_scope.

Definition risk (r r' : request) : Q :=
  share_ivs r r' /2^ (8 * s) + 2%N /2^ 256 + could_give r r' /2^ (8 * size (text r)).
Definition total_risk h : Q := \sum_(x <- h) \sum_(y <- h) risk x.1 y.1.

Lemma risk_ge0 r r' : 0 <= risk r r'. Proof. by rewrite !addr_ge0 ?over_ge0. Qed.

Lemma Pr_clash x r : sealing r -> target (cfg (under r)) -> ~~ forbidden x.1 x.2 r ->
  Pr (fun C : (sealed_size r).-tuple byte => ~~ compatible x (r, Some (tval C))) <= risk x.1 r.
Proof.
case: x => r0 a seals /targets/andP[plain long] allowed.
apply: le_trans (Pr_le (fun C : _.-tuple byte => sealing_clash (C := C) seals allowed)) _.
rewrite /risk (overD 1 1) addrA -addrA; apply: le_trans (Pr_or _ _) (ler_add (le_trans (Pr_or _ _) (ler_add _ _)) _).
- rewrite Pr_const_and; case: (share_ivs _ _); rewrite ?mul0r ?over_ge0 // mul1r.
  by apply: le_trans (Pr_drop_le _ (leq_addr _ _)) (over_le _ _); rewrite // addKn leq_mul.
- rewrite Pr_const_and; case: andP => [[no_iv hides]|_]; rewrite ?mul0r ?over_ge0 // mul1r.
  apply: le_trans (Pr_take_le _ _) (over_le _ _) => //; apply: leq_trans (leq_addr _ _).
  by move: no_iv plain; rewrite /draws_iv /civ_steps /robust seals hides; case: mode_of; rewrite //= -leqNgt.
have pos := over_ge0 1 256; rewrite Pr_const_and /could_give andbA [(_, _).1]/=.
case: (_ && _); last by rewrite mul0r addr_ge0 ?over_ge0.
rewrite mul1r; case: (sealed_size r =P size (text r0)) => [<-|ne]; last first.
  by rewrite Pr_false ?addr_ge0 ?over_ge0 // => C; apply/eqP => e; apply: ne; rewrite -e size_tuple.
apply: le_trans (Pr_bytes_le _ _) _; case: eqP => [hashed|_]; last by rewrite ler_addr.
by rewrite over0 addr0 over_le // /sealed_size /payload_size hashed -addnA mulnDr leq_addr.
Qed.

Lemma total_risk_rcons h y : total_risk h + \sum_(x <- h) risk x.1 y.1 <= total_risk (rcons h y).
Proof.
rewrite /total_risk -cats1 big_cat -big_split /= ler_paddr //.
  by do 2!apply: sumr_ge0 => ? _; apply: risk_ge0.
by apply: ler_sum => x _; rewrite big_cat big_seq1.
Qed.

Lemma sum_over I (r : seq I) (a : I -> bool) n bits : \sum_(i <- r) (a i * n)%N /2^ bits = (count a r * n)%N /2^ bits.
Proof. by elim: r => [|i r IH]; rewrite ?big_nil ?over0 // big_cons IH -overD -mulnDl. Qed.
Lemma sum_over1 I (r : seq I) (a : I -> bool) bits : \sum_(i <- r) a i /2^ bits = count a r /2^ bits.
Proof. by rewrite -[count _ _]muln1 -sum_over; apply: eq_bigr => i _; rewrite muln1. Qed.

Lemma risk_of_request h x : within target l h -> x \in h ->
  \sum_(y <- h) risk x.1 y.1 <= (draws_iv x.1 * ivs_per_subkey l)%N /2^ (8 * s) + (size h * 2)%N /2^ 256
                                + ~~ sealing x.1 /2^ (8 * s).
Proof.
move=> ok hx; have [_ /allP/(_ _ hx)/andP[_ /targets/andP[_ long]] _ _ d] := ok.
rewrite 2!big_split (sum_over h predT 2) count_predT !sum_over1; apply: ler_add (ler_add _ (lexx _)) _.
  by apply: over_le; rewrite // /share_ivs; case: (draws_iv x.1); rewrite ?mul1n ?count_pred0 //; apply: d.
case: (boolP (has (fun y => could_give x.1 y.1) h)); last first.
  by rewrite has_count -eqn0Ngt => /eqP ->; rewrite over0 over_ge0.
case/hasP=> y _ /and4P[-> /and4P[_ /eqP id _ _] /eqP sized _].
rewrite (over_scale (8 * (size (text x.1) - stretch (cfg (under x.1)))) true) muln1 over_le ?few_could_give //.
by rewrite -mulnDr leq_mul // -sized /sealed_size id addnK leq_add2l.
Qed.

Definition clash_bound : Q :=
  (2 * work l * work l)%N /2^ 256 + (forgeries l + ivs l * ivs_per_subkey l)%N /2^ (8 * s).

Theorem total_risk_bound h : within target l h -> total_risk h <= clash_bound.
Proof.
move=> ok; have [cost _ _ [v q] _] := ok; have few : (size h <= work l)%N.
  apply: leq_trans cost; rewrite sumnE big_map -sum1_size; apply: leq_sum => x _.
  by rewrite /request_cost /Security.cost addnS.
rewrite /total_risk big_seq; apply: le_trans (ler_sum _ (fun x => risk_of_request (x := x) ok)) _.
rewrite -big_seq 2!big_split sum_over sum_over1 /=; under eq_bigr do rewrite -[(size h * 2)%N]mul1n.
rewrite (sum_over h predT) count_predT /clash_bound overD [X in _ <= X]addrA [X in _ <= X]addrC addrA.
apply: ler_add (ler_add _ _) _; apply: over_le (leqnn _) => //; first exact: leq_mul.
by rewrite mulnC (mulnC _ 2%N) !leq_mul.
Qed.
End Risk.
