(** One view of an answered request, be it a sealing or an opening, with CIV's steps or with OCH's.

    Its ciphertext is a body and a tag. Body and payload are related by [transform]: some whole blocks (none
    with CIV's steps) go through the two-way cipher E, and the rest is XORed with a stream K, from points of
    kind 1. The tag is the hash of a context and a check value, which is a sum of Phi over points of other kinds. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Layers IdealPaths.
Set Implicit Arguments.
Unset Strict Implicit.

Notation entry := (request * option bytes)%type.
Notation point := (tweak * block)%type.

(** * Blocks by index *)

Definition blk (X : bytes) (i : nat) : block := fit 64 (drop (i * 64) X).

Lemma blocksE X : blocks 64 X = mkseq (blk X) (size X %/ 64). Proof. by []. Qed.
Lemma eq_in_mkseq T (f g : nat -> T) m : (forall i, i < m -> f i = g i) -> mkseq f m = mkseq g m.
Proof. by move=> e; apply/eq_in_map => i; rewrite mem_iota => /e. Qed.
Lemma blk_join f m y i : i < m -> blk (join (mkseq f m) ++ y) i = f i.
Proof.
move=> lt; rewrite /blk drop_join ?size_mkseq 1?ltnW // (drop_nth (blank 64)) ?size_mkseq //.
by rewrite join_cons -catA fit_cat nth_mkseq.
Qed.
Lemma drop_blks (f : nat -> block) m y : drop (m * 64) (join (mkseq f m) ++ y) = y.
Proof. by rewrite drop_size_cat // size_join size_mkseq. Qed.
Lemma take_blk X n : n <= 64 <= size X -> take n (blk X 0) = take n X.
Proof. by case/andP=> ? ?; rewrite /blk drop0 fit_take // take_take. Qed.

(** * The parts of an entry *)

Section Entry.
Variable x : entry.
Definition id_of := under x.1.
Definition hid := hidden (cfg id_of).
Definition tag_size := stretch (cfg id_of).
Definition ciphertext := if sealing x.1 then odflt [::] x.2 else text x.1.
Definition len := size ciphertext - tag_size.
Definition body := take len ciphertext.
Definition tag_of := drop len ciphertext.
Definition civ := civ_steps (cfg id_of) len.
Definition whole := if civ then 0 else len %/ 64.
Definition streamed := if civ then (len + 63) %/ 64 else 1.
Definition tail (X : bytes) := drop (whole * 64) X.
(** The visible nonce, or the one hidden in the payload P. *)
Definition nonce_in (P : bytes) := a_nonce id_of (nonce x.1) P.

Definition block_tweak (N : bytes) (i : nat) :=
  Tweak id_of (Some (if (i == 0) && (0 < hid) then Ad (ad x.1) else Nonce (ad x.1) N)) i.+1 0.
Definition stream_point (N : bytes) (i : nat) : point :=
  if civ then (Tweak id_of None 0 1, fit 64 (fit 32 tag_of ++ of_int 32 (N.of_nat i)))
  else (Tweak id_of (Some (Nonce (ad x.1) N)) whole 1, blank 64).
Definition stream (K : point -> block) N := join (mkseq (fun i => K (stream_point N i)) streamed).
Definition transform (E : cipher_query -> block) K N inverse X :=
  join (mkseq (fun i => E (block_tweak N i, inverse, blk X i)) whole) ++ xor (tail X) (stream K N).
Definition opened E K := transform E K (nonce_in (E (block_tweak [::] 0, true, blk body 0))) true body.

Lemma size_body : size body = len. Proof. by rewrite size_takel // leq_subr. Qed.
Lemma body_tag : body ++ tag_of = ciphertext. Proof. exact: cat_take_drop. Qed.
Lemma whole_le : whole * 64 <= len. Proof. by rewrite /whole; case: civ; rewrite ?leq_trunc_div. Qed.
Lemma whole_och i : i < whole -> ~~ civ /\ 64 <= len.
Proof. by rewrite /whole; case: civ => //; lia. Qed.
Lemma size_tail X : size X = len -> size (tail X) <= streamed * 64.
Proof. by rewrite size_drop /whole /streamed => ->; case: civ; lia. Qed.
Lemma size_stream K N : size (stream K N) = streamed * 64. Proof. by rewrite size_join size_mkseq. Qed.
Lemma join_tail X : size X = len -> join (mkseq (blk X) whole) ++ tail X = X.
Proof. by rewrite /tail /whole => <-; case: civ; rewrite ?drop0 // join_blocks. Qed.

Lemma size_transform E K N inverse X : size X = len -> size (transform E K N inverse X) = len.
Proof.
move=> e; rewrite size_cat size_xor size_stream (minn_idPl (size_tail e)) size_join size_mkseq size_drop e.
by rewrite subnKC // whole_le.
Qed.
Lemma size_opened E K : size (opened E K) = len. Proof. exact/size_transform/size_body. Qed.

Lemma transformK E K N X : (forall t Y, E (t, false, E (t, true, Y)) = Y) -> size X = len ->
  transform E K N false (transform E K N true X) = X.
Proof.
move=> undo e; rewrite -[RHS](join_tail e) {1}/transform; congr (join _ ++ _).
  by apply: eq_in_mkseq => i lt; rewrite blk_join.
by rewrite {1}/tail drop_blks xorK // size_stream size_tail.
Qed.

(** A hidden nonce lies in the first block. *)
Lemma nonce_in_blk P : hid <= 32 -> (0 < hid -> 64 <= size P) -> nonce_in (blk P 0) = nonce_in P.
Proof. by rewrite /nonce_in /a_nonce -/hid; case: posnP => // _ le /(_ isT) long; rewrite take_blk //; lia. Qed.
Lemma och_long : ~~ robust (cfg id_of) -> ~~ civ -> 0 < hid -> 64 <= len.
Proof. by rewrite /civ /civ_steps /robust -/hid; case: mode_of => //; lia. Qed.

Lemma openedE E K : hid <= 32 -> ~~ robust (cfg id_of) -> opened E K = transform E K (nonce_in (opened E K)) true body.
Proof.
move=> small mode; case: (boolP civ) => steps.
  by rewrite {1}/opened /transform /stream /stream_point /whole steps.
rewrite -(@nonce_in_blk (opened E K)) ?size_opened //; last exact: och_long.
congr transform; case: (posnP hid) => [none|some]; first by rewrite /nonce_in /a_nonce -/hid none.
by rewrite blk_join /block_tweak ?some // /whole (negbTE steps) divn_gt0 // och_long.
Qed.

(** * What the tag hashes *)

Definition padded (Y : bytes) : block := if Y == [::] then blank 64 else pad 64 Y.
Definition checksum (P : bytes) : block := fit 64 (fit 32 (xor_all (blocks 64 P))) ⊕ padded (rest 64 P).
Definition check_points (P : bytes) : seq point :=
  let m := size P %/ 64 in
  if civ then (Tweak id_of None m 3, pad 64 (rest 64 P)) :: mkseq (fun i => (Tweak id_of None i.+1 0, blk P i)) m
  else [:: (Tweak id_of None m (if rest 64 P == [::] then 2 else 3), checksum P)].
Definition tag_nonce (P : bytes) := if civ && (0 < hid) then None else Some (nonce_in P).
Definition check (Phi : point -> block) P : half := fit 32 (xor_all (map Phi (check_points P))).
Definition tag_name Phi P : name := (id_of, Tag (ad x.1) (tag_nonce P) (check Phi P)).

Lemma check_points_uniq P : uniq (check_points P).
Proof.
rewrite /check_points; case: civ => //; rewrite cons_uniq mkseq_uniq => [|i j /(congr1 (position \o fst))[] //].
by rewrite andbT; apply/mapP => -[i _ /(congr1 (kind \o fst))].
Qed.

(** * The modes, in these terms *)

Variables (hash : name -> half) (all_E E : cipher_query -> block) (K Phi : point -> block).
Hypothesis on_blocks : forall t inverse X, two_way t -> all_E (t, inverse, X) = E (t, inverse, X).
Hypothesis on_streams : forall t X, kind t = 1 -> all_E (t, false, X) = K (t, X).
Hypothesis on_checks : forall i j X, j != 1 -> all_E (Tweak id_of None i j, false, X) = Phi (Tweak id_of None i j, X).

Lemma a_ctrE N inverse X : civ -> size X = len -> a_ctr all_E id_of tag_of X = transform E K N inverse X.
Proof.
move=> steps e; rewrite /transform /stream /stream_point /tail /streamed /whole steps drop0 /a_ctr e.
by congr (xor _ (join _)); apply: eq_mkseq => i; rewrite on_streams.
Qed.

Lemma a_bodyE inverse X : ~~ robust (cfg id_of) -> ~~ civ -> size X = len ->
  a_body all_E id_of (nonce x.1) (ad x.1) inverse X =
  transform E K (nonce_in (if inverse then E (block_tweak [::] 0, true, blk X 0) else blk X 0)) inverse X.
Proof.
move=> mode steps e; rewrite /a_body -!/(nonce_in _); set N := nonce_in _; set N' := nonce_in _.
have <- : N = N'.
  rewrite /N /N' /nonce_in /a_nonce /a_first /block_tweak -/hid; case: posnP => // /(och_long mode steps) long.
  by rewrite on_blocks // blocksE nth_mkseq // e divn_gt0.
rewrite /transform /stream /stream_point /tail /streamed /whole (negbTE steps) size_blocks /rest e.
congr (join _ ++ xor _ _); last by rewrite on_streams // [RHS]cats0.
apply: eq_in_mkseq => i lt; rewrite on_blocks // blocksE nth_mkseq ?e //; congr (E (Tweak _ (Some _) _ _, _, _)).
by rewrite /N /nonce_in /a_nonce /a_first -/hid; case: (i == 0); case: posnP.
Qed.

Lemma a_tagE P : (if civ then a_civ_tag else a_och_tag) hash all_E id_of (nonce x.1) (ad x.1) P
  = take tag_size (hash (tag_name Phi P)).
Proof.
rewrite /tag_name /tag_nonce /check /check_points.
case: civ; rewrite /a_civ_tag /a_och_tag /a_pmac /a_check size_blocks.
  2: by rewrite [xor_all (map _ _)]add0r /checksum /padded !on_checks //; case: eqP; rewrite ?add0r.
rewrite addC on_checks // map_cons -map_comp /nonce_in /a_nonce -/hid.
rewrite (@eq_in_mkseq _ _ (fun i => Phi (Tweak id_of None i.+1 0, blk P i))); first by case: posnP.
by move=> i lt; rewrite on_checks // blocksE nth_mkseq.
Qed.

Lemma opening_rejected : ~~ robust (cfg id_of) -> ~~ sealing x.1 ->
  take tag_size (hash (tag_name Phi (opened E K))) != tag_of -> a_answer hash all_E x.1 = None.
Proof.
move=> mode /negbTE opening; have C : text x.1 = ciphertext by rewrite /ciphertext opening.
rewrite /a_answer opening /a_dec C -/id_of -/tag_size -/len -/civ -/body -/tag_of -a_tagE.
case: (size _ < _) => //; case steps: civ.
  by rewrite [opened E K](esym (a_ctrE _ _ steps size_body)) => /negbTE ->.
by rewrite a_bodyE ?steps ?size_body // => /negbTE ->.
Qed.

Lemma sealing_answered (P := a_payload hash id_of (nonce x.1) (text x.1)) :
  hid <= 32 -> ~~ robust (cfg id_of) -> sealing x.1 -> size P = len -> transform E K (nonce_in P) false P = body ->
  take tag_size (hash (tag_name Phi P)) = tag_of -> a_answer hash all_E x.1 = Some ciphertext.
Proof.
move=> small mode seals e; rewrite /a_answer seals /a_enc -/id_of -/P e -/civ -a_tagE -body_tag => <-.
case steps: civ => ->; first by rewrite (a_ctrE (nonce_in P) false).
by rewrite a_bodyE ?steps // nonce_in_blk // e; apply: och_long; rewrite ?steps.
Qed.
End Entry.
