(** The chance that the sealings have the bodies of the transcript, once the hashed nonces are drawn.

    The streams come from distinct entries of a table, and the whole blocks are distinct edges of the
    permutations. An opening with a block that no edge gives has a fresh preimage there, so it has the checksum
    of a given sealing with a chance of at most 2 / 2^256. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Permutations Layers IdealPaths.
From Flex Require Import Entries Reach Apart Tags Stages Tables.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma begins_xor b p k : size b = size p -> begins (xor b p) k -> xor p k = b.
Proof.
rewrite /begins /xor; elim: b p k => [|c b IH] [|d p] [|e k] //= [sized]; rewrite eqseq_cons.
by case/andP=> /eqP -> /(IH _ _ sized) ->; rewrite xor_byteC -xor_byteA xor_bytexx xor_byte0.
Qed.

Lemma half_checksum (f : nat -> block) m r i : size r < 64 -> i < m ->
  fit 32 (checksum (join (mkseq f m) ++ r))
  = fit 32 (f i) ⊕ (fit 32 (xor_all (map f (rem i (iota 0 m)))) ⊕ fit 32 (padded r)).
Proof.
have twice z : fit 32 (fit 64 (fit 32 z)) = fit 32 z by rewrite (@fit_fill 64) ?size_tuple // fit_cat.
rewrite /checksum => /(blocks_join (mkseq f m))[-> ->] lt.
by rewrite fit_add twice (@xor_all_rem _ _ f _ i) ?mem_iota // fit_add addA.
Qed.

Lemma below_pow2 n a b : (N.of_nat n < 2 ^ N.of_nat a)%num -> a <= b -> n <= 2 ^ b.
Proof.
move=> lt /(@leq_pexp2l 2 _ _ isT); apply: leq_trans.
suff e : N.of_nat (2 ^ a) = (2 ^ N.of_nat a)%num by move: lt; rewrite -e; move: (2 ^ a) => m; clear; lia.
by elim: a {lt} => // a IH; rewrite expnS Nat2N.inj_succ N.pow_succ_r' -IH Nat2N.inj_mul.
Qed.

Section Bodies.
Variables (u sigma : nat) (names : seq name) (tweaks : seq tweak) (tau : seq entry) (H : name -> half).
Hypotheses (small : (N.of_nat sigma < 2 ^ 128)%num) (cover : covers u sigma names tweaks).
Hypotheses (fine : good u sigma tau) (once : uniq (sealings tau)).
Hypotheses (few : size tau <= sigma) (few_blocks : sumn (map whole (sealings tau)) <= sigma).
Hypothesis distinct : forall x y, x \in tau -> y \in tau -> ~~ nonces_collide H x y.
Notation P := (payload_of H).
Notation nonce_of x := (nonce_in x (P x)).
Notation fit_of Sx := (sealing_fits fine Sx).

(** * Streams *)

Definition stream_slots x := mkseq (fun i => slot (points tweaks) (stream_point x (nonce_of x) i)) (streamed x).
Definition streams_fit (k : table (points tweaks) block) :=
  all (fun x => begins (xor (tail x (body x)) (tail x (P x))) (join (map k (stream_slots x)))) (sealings tau).

Lemma size_tails x : x \in sealings tau -> size (tail x (body x)) = size (tail x (P x)).
Proof. by move=> Sx; have /sealingsP[sx _] := Sx; rewrite !size_drop size_body (size_payload (fit_of Sx)). Qed.

Lemma Pr_streams_fit : Pr streams_fit = 1 /2^ (8 * sumn [seq size (tail x (body x)) | x <- sealings tau]).
Proof.
rewrite [LHS]Pr_streams => [||x Sx].
- by congr (_ /2^ (_ * sumn _)); apply/eq_in_map => x Sx; rewrite size_xor -size_tails // minnn.
- apply: uniq_family once _ => x y i j Sx Sy li lj e; apply: (same_point fine distinct small Sx Sy li lj).
  exact: slot_inj (stream_point_in (fit_of Sx) cover _ _) (stream_point_in (fit_of Sy) cover _ _) e.
by rewrite size_xor -size_tails // minnn size_mkseq size_tail // size_body.
Qed.

(** * Whole blocks *)

Definition edge x i := (slot tweaks (block_tweak x (nonce_of x) i), blk (P x) i, blk (body x) i).
Definition edges := flatten [seq mkseq (edge x) (whole x) | x <- sealings tau].

Lemma size_edges : size edges = sumn (map whole (sealings tau)).
Proof. by rewrite size_flatten /shape -map_comp; congr sumn; apply: eq_map => x; apply: size_mkseq. Qed.
Lemma same_slot x z i t : x \in tau -> z \in tau -> i < whole x ->
  slot tweaks (block_tweak x (nonce_of z) i) = slot tweaks t -> block_tweak x (nonce_of z) i = t.
Proof.
move=> /(all_fit fine) fx /(all_fit fine) fz li /eqP.
by rewrite (slot_eq _ (block_tweak_in fx cover (short_nonce fz _) li)) => /eqP.
Qed.

Lemma Pr_edges : (1%N /2^ (8 * (sumn (map whole (sealings tau)) * 64)) <= Pr (holds edges))%R.
Proof.
have apart (f : _ -> 'I_(size tweaks).+1 * block) :
    (forall x y i j, x \in sealings tau -> y \in sealings tau -> i < whole x -> j < whole y ->
       f (edge x i) = f (edge y j) -> x = y /\ i = j) -> uniq (map f edges).
  by move/(uniq_family once); rewrite map_allpairs.
have /[!cats0] : (Pr (holds (take 0 edges)) <= (#|{: block}| ^ size edges)%:R * Pr (holds (edges ++ [::])))%R.
  rewrite take0; apply: Pr_more_edges; last by split.
  - apply: apart => x y i j Sx Sy li lj /pair_equal_spec[e]; have /sealingsP[_ tx] := Sx.
    exact: (same_input fine distinct Sx Sy li lj (same_slot tx tx li e)).
  apply: apart => x y i j Sx Sy li lj /pair_equal_spec[e]; have /sealingsP[_ tx] := Sx.
  exact: (same_output fine distinct Sx Sy li lj (same_slot tx tx li e)).
rewrite take0 (Pr_true [ffun=> 1%g]) // card_bytes -expnM natrX size_edges -mulnA (mulnC 64).
by rewrite /over ler_pdivr_mulr ?pow2_gt0 // mulrC.
Qed.

Lemma sealed_bodies k (Es : table tweaks {perm block}) x : streams_fit k -> holds edges Es -> x \in sealings tau ->
  transform x (ideal_cipher Es) (look (points tweaks) k) (nonce_of x) false (P x) = body x.
Proof.
move=> /allP streams /allP blocks Sx; rewrite -[RHS](join_tail (size_body x)); congr (join _ ++ _).
  apply: eq_in_mkseq => i li; apply/eqP/(blocks (edge x i))/flatten_mapP; exists x => //.
  by apply: map_f; rewrite mem_iota.
by apply: begins_xor (size_tails Sx) _; have := streams _ Sx; rewrite -map_comp.
Qed.

(** * Checksums *)

Variable K : point -> block.
Definition fresh y N i := blk (body y) i \notin outputs edges (slot tweaks (block_tweak y N i)).
(** Under the nonce of x, the entry y has a fresh block, and yet the checksum of x. *)
Definition guessed (Es : table tweaks {perm block}) x y := has (fresh y (nonce_of x)) (iota 0 (whole y))
  && (checksum (transform y (ideal_cipher Es) K (nonce_of x) true (body y)) == checksum (P x)).

Lemma not_guessed Es x y : ~~ guessed Es x y ->
  checksum (transform y (ideal_cipher Es) K (nonce_of x) true (body y)) = checksum (P x) ->
  forall i, i < whole y -> replayed tau H y (nonce_of x) i.
Proof.
move=> + e i li; rewrite /guessed e eqxx andbT => /hasPn/(_ i); rewrite mem_iota negbK => /(_ li)/outputsP[X].
case/flatten_mapP=> z Sz /mapP[j]; rewrite mem_iota => lj /pair_equal_spec[/pair_equal_spec[/esym at_ _] out].
by have /sealingsP[_ tz] := Sz; exists z, j; split=> //; apply: same_slot.
Qed.

Lemma Pr_guessed x y : x \in tau -> y \in tau ->
  (Pr (fun Es => guessed Es x y && holds edges Es) <= 2%N /2^ 256 * Pr (holds edges))%R.
Proof.
move=> tx ty; rewrite /guessed; case: hasP => [[i]|_]; last first.
  by rewrite Pr_false; [apply: mulr_ge0 (over_ge0 _ _) (Pr_ge0 _)|].
rewrite mem_iota add0n => /andP[_ li] new; pose r := xor (tail y (body y)) (stream y K (nonce_of x)).
have short : size r < 64.
  by rewrite size_xor gtn_min /tail /whole (negbTE (whole_och li).1) -{1}(size_body y) short_rest.
pose f (Es : table tweaks {perm block}) j := ideal_cipher Es (block_tweak y (nonce_of x) j, true, blk (body y) j).
pose w Es := fit 32 (checksum (P x)) ⊕ (fit 32 (xor_all (map (f Es) (rem i (iota 0 (whole y))))) ⊕ fit 32 (padded r)).
apply: le_trans (@Pr_preimage _ _ _ _ w _ new _).
- apply: Pr_le => Es /andP[/andP[_ /eqP e] ->]; rewrite andbT /w -e.
  by rewrite (half_checksum (f Es) short li) addK; apply: eqxx.
- by rewrite size_edges; apply: leq_trans few_blocks (@below_pow2 _ 128 _ small _).
move=> Es Es' same; congr (_ ⊕ (fit 32 (tval (xor_all _)) ⊕ _)); apply/eq_in_map => j.
rewrite mem_rem_uniq ?iota_uniq // => /andP[other _]; rewrite /f /ideal_cipher same //.
by apply: contra other => /eqP/esym/(same_slot ty tx li)/block_tweak_inj[_ _ -> _].
Qed.

Definition blocks_fit Es := holds edges Es && allrel (fun x y => ~~ guessed Es x y) tau tau.

Lemma Pr_blocks_fit :
  ((1 - (sigma * sigma * 2)%N /2^ 256) * (1%N /2^ (8 * (sumn (map whole (sealings tau)) * 64))) <= Pr blocks_fit)%R.
Proof.
case: (lerP 0 (1 - (sigma * sigma * 2)%N /2^ 256)%R) => sign.
  exact: le_trans (ler_wpmul2l sign Pr_edges) (Pr_avoid_pairs few Pr_guessed).
exact: le_trans (mulr_le0_ge0 (ltW sign) (over_ge0 _ _)) (Pr_ge0 _).
Qed.
End Bodies.
