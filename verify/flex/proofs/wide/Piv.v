(** PIV over ideal parts maps q given strings to q given strings nearly as often as a random function does, if no
    two of them, on one side and in one context, are equal.

    Write the two sides of a row as H ‖ B and H' ‖ B'. PMAC keeps the heads of each side apart, but for
    2 q^2 / 2^256. Then guess the middle block U of each row; their first halves differ, but for q^2 / 2^256.
    A guess asks 2 q edges of the permutations, with distinct inputs and distinct outputs, and it asks that
    q streams, from distinct points, be H ⊕ H'. The sum over the guesses gives back the chance of q edges. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Permutations Layers.
From Flex Require Import CipherEdges Stages LowerBounds Heads.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition visible_nonce (r : request) := if hidden (cfg (under r)) == 0 then Some (nonce r) else None.
Definition context_of (r : request) := (under r, ad r, visible_nonce r).
Definition piv_tweak (r : request) (side : bool) (S : half) :=
  Tweak (under r) (Some (Tag (ad r) (visible_nonce r) S)) side 2.

(** W or its inverse, over any tweakable cipher, in the context of r. *)
Definition a_piv (E : cipher_query -> block) (r : request) (inverse : bool) (X : bytes) : bytes :=
  let H := take (size X - 64) X in
  let U := E (piv_tweak r inverse (a_pmac E (under r) H), inverse, fit 64 (drop (size X - 64) X)) in
  let H' := a_ctr E (under r) (take 32 U) H in
  H' ++ E (piv_tweak r (~~ inverse) (a_pmac E (under r) H'), inverse, U).

Lemma xor_begins x y s : size x = size y -> begins (xor x y) s -> xor x s = y /\ xor y s = x.
Proof.
rewrite /begins /xor; elim: x y s => [|a x IH] [|b y] [|c s] //= [/IH {}IH].
rewrite eqseq_cons => /andP[/eqP -> /IH[-> ->]].
by rewrite xor_byteA xor_bytexx xor_byteC xor_byte0 xor_byteC -xor_byteA xor_bytexx xor_byte0.
Qed.

Definition counter (id : subkey) (iv : half) (k : nat) : tweak * block :=
  (Tweak id None 0 1, fit 64 (iv ++ of_int 32 (N.of_nat k))).

Lemma counter_inj id id' iv iv' k k' : (N.of_nat k < 2 ^ 128)%num -> (N.of_nat k' < 2 ^ 128)%num ->
  counter id iv k = counter id' iv' k' -> iv = iv' /\ k = k'.
Proof.
move=> lt lt' /pair_equal_spec[_ /fit_inj]; rewrite !size_cat !size_of_int !size_tuple => /(_ erefl isT)/eqP.
rewrite eqseq_cat ?size_tuple // => /andP[/eqP/val_inj -> /eqP/(congr1 to_int)].
by rewrite !of_intK => [/Nat2N.inj //||]; apply: (N.lt_trans _ (2 ^ 128)).
Qed.

Section Rows.
Variables (u sigma : nat) (tweaks : seq tweak).
Hypothesis covered : forall t, small_tweak u sigma t -> t \in tweaks.
Hypothesis bounded : (N.of_nat sigma < 2 ^ 128)%num.

(** Row i has the context of [r i], the plaintext [X false i] and the ciphertext [X true i], of [n i] bytes. *)
Variables (I : finType) (r : I -> request) (X : bool -> I -> bytes) (n : I -> nat).
Hypothesis few : #|I| <= sigma.
Hypothesis small : forall i,
  [/\ small_subkey u sigma (under (r i)), short sigma (nonce (r i)), short sigma (ad (r i)) & 64 <= n i <= 64 * sigma].
Hypothesis sized : forall b i, size (X b i) = n i.
Hypothesis distinct : forall b i j, context_of (r i) = context_of (r j) -> X b i = X b j -> i = j.

Notation functions := (table (points tweaks) block).
Notation ciphers := (table tweaks {perm block}).
Notation middles := {ffun I -> block}.
Implicit Types (f g : functions) (U : middles).

Definition front b i := take (n i - 64) (X b i).
Definition back b i : block := fit 64 (drop (n i - 64) (X b i)).

Lemma size_front b i : size (front b i) = n i - 64. Proof. by rewrite size_takel // sized leq_subr. Qed.
Lemma front_short b i : size (front b i) <= 64 * sigma.
Proof. by have [_ _ _ /andP[_]] := small i; apply: leq_trans; rewrite size_front leq_subr. Qed.
Lemma front_back b i : front b i ++ back b i = X b i.
Proof. by have [_ _ _ /andP[? _]] := small i; rewrite fit_exact ?cat_take_drop // size_drop sized subKn. Qed.

(** * The edges *)

Definition sum_at f b i := pmac_of f (under (r i)) (front b i).
Definition heads_collide f b i j :=
  (under (r i) == under (r j)) && (front b i != front b j) && (sum_at f b i == sum_at f b j).
Definition heads_apart f := no_pair (fun i j => heads_collide f false i j || heads_collide f true i j).
Definition halves_apart U := no_pair (fun i j => (i != j) && (fit 32 (U i) == fit 32 (U j))).

Lemma Pr_heads_apart : (1 - (2 * sigma * sigma)%N /2^ 256 <= Pr heads_apart)%R.
Proof.
have one b i j : (Pr (fun f => heads_collide f b i j) <= 1%N /2^ 256)%R.
  apply: Pr_and_le => /andP[/eqP same differ]; rewrite /sum_at -same; have [ok _ _ _] := small i.
  exact: (Pr_pmac covered ok (front_short _ _) (front_short _ _) differ).
apply: (birthday [ffun=> blank 64] few) => i j.
by rewrite (overD 1 1); apply: le_trans (Pr_or _ _) (ler_add (one _ _ _) (one _ _ _)).
Qed.

Lemma Pr_halves_apart : (1 - (1 * sigma * sigma)%N /2^ 256 <= Pr halves_apart)%R.
Proof.
apply: (birthday [ffun=> blank 64] few) => i j; apply: Pr_and_le; rewrite eq_sym => /negbTE differ.
apply: (@Pr_update_le _ _ i) (over_ge0 _ _) _ => U.
by under eq_Pr do rewrite !updateE eqxx differ; rewrite Pr_half.
Qed.

Lemma same_half U i j : halves_apart U -> fit 32 (U i) = fit 32 (U j) -> i = j.
Proof. by move=> /(no_pairP i j) + same; rewrite same eqxx andbT negbK => /eqP. Qed.

Definition cipher_at f b i := slot tweaks (piv_tweak (r i) b (sum_at f b i)).
Definition edge f U (x : bool * I) := edge_of (cipher_at f x.1 x.2) x.1 (back x.1 x.2) (U x.2).
Definition edges f U := map (edge f U) (enum {: bool * I}).

Lemma same_cipher f b i b' j : heads_apart f -> cipher_at f b i = cipher_at f b' j ->
  b' = b /\ (back b i = back b j -> i = j).
Proof.
move=> /(no_pairP i j) apart /eqP; rewrite slot_eq; last first.
  have [ok sN sA long] := small i; apply: covered; rewrite /small_tweak /piv_tweak /visible_nonce.
  by move: (sum_at _ _ _) => S; case: ifP; rewrite /= ok sA ?sN; case: (b); move: long; clear; lia.
move=> /eqP same; have side : b' = b by move/(congr1 position): same; case: (b) (b') => -[].
have : ~~ heads_collide f b i j by apply: contra apart; case: (b) => ->; rewrite ?orbT.
move: same; rewrite side /heads_collide; move: (sum_at f b i) (sum_at f b j) => S S' [id A N ->].
rewrite id !eqxx andbT negbK => /eqP heads; split=> // backs; apply: (@distinct b).
  by rewrite /context_of id A N.
by rewrite -!front_back heads backs.
Qed.

Lemma Pr_edges f U : heads_apart f -> halves_apart U ->
  (1%N /2^ (8 * 64 * #|I| + 8 * 64 * #|I|) <= Pr (holds (edges f U) : ciphers -> bool))%R.
Proof.
move=> heads halves; have middle i j : U i = U j -> i = j by move=> e; apply: (same_half halves); rewrite e.
have := @Pr_more_edges _ _ (edges f U) [::]; rewrite cats0 (@Pr_true _ [ffun=> 1%g] (holds [::])) //.
rewrite size_map -cardE card_prod card_bool card_bytes -expnM mul2n -addnn mulnDr natrX.
rewrite /over ler_pdivr_mulr ?pow2_gt0 // mulrC; apply; last by [].
all: rewrite -map_comp map_inj_uniq ?enum_uniq // => -[b i] [b' j] /pair_equal_spec[/(same_cipher heads)[]].
all: by cbn [fst snd edge edge_of] => ->; case: b => same e; congr pair; by [apply: same | apply: middle].
Qed.

(** * The streams *)

Definition stream U i :=
  mkseq (fun k => slot (points tweaks) (counter (under (r i)) (fit 32 (U i)) k)) ((n i - 64 + 63) %/ 64).
Definition streams U g :=
  all (fun i => begins (xor (front false i) (front true i)) (join (map g (stream U i)))) (enum I).

Lemma counter_point i iv k : counter (under (r i)) iv k \in points tweaks.
Proof. by have [ok _ _ _] := small i; apply: (small_point covered); rewrite /small_tweak /= ok. Qed.

Lemma Pr_streamed U : halves_apart U -> Pr (streams U) = 1%N /2^ (8 * sumn [seq n i - 64 | i <- enum I]).
Proof.
have size_diff i : size (xor (front false i) (front true i)) = n i - 64 by rewrite size_xor !size_front minnn.
have low i k : k < (n i - 64 + 63) %/ 64 -> (N.of_nat k < 2 ^ 128)%num.
  by have [_ _ _ +] := small i => ? ?; apply: N.le_lt_trans bounded; clear bounded few; lia.
move=> halves; rewrite -(eq_map size_diff); apply: Pr_streams => [|i _].
  apply: uniq_family (enum_uniq _) _ => i j k k' _ _ /low lt /low lt' /eqP; rewrite (slot_eq _ (counter_point _ _ _)).
  by case/eqP/(counter_inj lt lt') => /(same_half halves).
by rewrite size_diff size_mkseq; clear; lia.
Qed.

(** * The rows. The streams read a part of the random function that PMAC does not read. *)

Definition streaming j := has (fun x => (kind x.1 == 1) && (slot (points tweaks) x == j)) (points tweaks).

Lemma streamingE x : x \in points tweaks -> streaming (slot (points tweaks) x) = (kind x.1 == 1).
Proof.
rewrite /streaming; move: (points tweaks) => dom inside.
by apply/hasP/idP => [[y ? /andP[? /eqP/slot_inj <-]] //|yes]; exists x; rewrite ?yes ?eqxx.
Qed.

Definition maps_rows (E : cipher_query -> block) := [forall i, forall b, a_piv E (r i) b (X b i) == X (~~ b) i].

Lemma guess_maps_rows f g Es U :
  holds (edges f U) Es -> streams U g -> maps_rows (mixed_cipher Es (splice streaming f g)).
Proof.
move=> /allP linked /allP streamed; apply/forallP => i; apply/forallP => b; set E := mixed_cipher _ _.
have sums c : a_pmac E (under (r i)) (front c i) = sum_at f c i.
  rewrite a_pmacE /sum_at /pmac_of -map_comp; congr (fit 32 (tval (xor_all _))); apply/eq_in_map => -[t Y].
  have [ok _ _ _] := small i; case/(pmac_point covered ok (front_short c i)) => inside /negbTE way /negbTE other.
  by rewrite /E /mixed_cipher way spliceE (streamingE inside) other.
have link c : E (piv_tweak (r i) c (sum_at f c i), c, back c i) = U i /\
              E (piv_tweak (r i) c (sum_at f c i), ~~ c, U i) = back c i.
  have e := linked _ (map_f (edge f U) (mem_enum _ (c, i))).
  by split; apply/eqP; rewrite [_ == _](apply_edge (Es (cipher_at f c i))); case: c e.
have ctr : a_ctr E (under (r i)) (take 32 (U i)) (front b i) = front (~~ b) i.
  have -> : a_ctr E (under (r i)) (take 32 (U i)) (front b i) = xor (front b i) (join (map g (stream U i))).
    rewrite /a_ctr size_front -map_comp -(@fit_take 32 (U i)) ?size_tuple // fit_id.
    congr (xor _ (join _)); apply: eq_map => k.
    by rewrite [LHS]spliceE (streamingE (counter_point i _ k)).
  by have /xor_begins[] := streamed i (mem_enum _ _); [rewrite !size_front | case: (b)].
rewrite /a_piv sized -/(front b i) -/(back b i) sums (link b).1 ctr sums.
by have [_] := link (~~ b); rewrite negbK => ->; rewrite front_back.
Qed.

Lemma rows_given_heads f : heads_apart f ->
  ((1 - (1 * sigma * sigma)%N /2^ 256) * (1%N /2^ (8 * sumn (map n (enum I))))
   <= Pr (fun w : ciphers * functions => maps_rows (mixed_cipher w.1 (splice streaming f w.2))))%R.
Proof.
have total : sumn (map n (enum I)) = 64 * #|I| + sumn [seq n i - 64 | i <- enum I].
  rewrite cardE; elim: (enum I) => // i l.
  rewrite !map_cons [sumn (_ :: _)]/= [sumn (_ :: _)]/= [size (_ :: _)]/= => ->.
  by have [_ _ _ /andP[+ _]] := small i; clear; lia.
move=> heads; rewrite -[(_ /2^ 256)%R]addr0.
apply: (@guess _ _ _ (fun U (w : ciphers * functions) => holds (edges f U) w.1 && streams U w.2) _ _ _ (8 * 64 * #|I|) _
          (over_ge0 _ _) (lexx _) Pr_halves_apart).
- move=> U halves; rewrite subr0 mul1r (Pr_both (holds (edges f U)) (streams U)) (Pr_streamed halves).
  rewrite total mulnDr mulnA addnA -(over_mul 1 1).
  exact: (ler_wpmul2r (over_ge0 _ _) (Pr_edges heads halves)).
- by move=> U w _ /andP[]; apply: guess_maps_rows.
move=> w; rewrite /over -natrX expnM -card_bytes -card_ffun.
apply: Pr_unique => U U' /andP[/allP linked _] /andP[/allP linked' _]; apply/ffunP => i.
rewrite -[LHS](eqP (linked _ (map_f (edge f U) (mem_enum _ (false, i))))).
exact: (eqP (linked' _ (map_f (edge f U') (mem_enum _ (false, i))))).
Qed.

Theorem rows_likely :
  ((1 - (3 * sigma * sigma)%N /2^ 256) * (1%N /2^ (8 * sumn (map n (enum I))))
   <= Pr (fun w : ciphers * functions => maps_rows (mixed_cipher w.1 w.2)))%R.
Proof.
rewrite (mulnDl 2 1) mulnDl overD Pr_pair_r (mean_splice streaming).
apply: mostly (over_ge0 _ _) (over_ge0 _ _) _ Pr_heads_apart _ => f.
  by apply: mean_ge0 => g; apply: Pr_ge0.
by move/rows_given_heads; rewrite Pr_pair_r.
Qed.
End Rows.
