(** What follows when an entry hashes the same context and check points as a sealing.

    With CIV's steps the points spell the payload. With OCH's they give its checksum; if each block of an
    opening was also sealed under its tweak, then all are of that one sealing, and the checksum gives the rest.
    So another sealing is the same one, and an opening with the same tag is of the very ciphertext. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Layers IdealPaths Entries Reach Apart.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma short_rest X : size (rest 64 X) < 64. Proof. by rewrite size_rest ltn_mod. Qed.
Lemma eq_by_blocks P Q : blocks 64 P = blocks 64 Q -> rest 64 P = rest 64 Q -> P = Q.
Proof. by move=> e e'; rewrite -(@join_blocks 64 P) // e e' join_blocks. Qed.

Lemma civ_points x y P Q : civ x -> civ y -> perm_eq (check_points x P) (check_points y Q) -> P = Q.
Proof.
rewrite /check_points => -> -> /perm_mem same.
have := same (Tweak (id_of x) None (size P %/ 64) 3, pad 64 (rest 64 P)); rewrite mem_head in_cons.
case/esym/orP=> [/eqP/pair_equal_spec[[_ count] /pad_inj rests]|/mapP[i _ /(congr1 (kind \o fst))//]].
apply: eq_by_blocks; last by rewrite rests ?short_rest.
rewrite !blocksE -count; apply: eq_in_mkseq => i lt; have := same (Tweak (id_of x) None i.+1 0, blk P i).
rewrite !in_cons (map_f (fun i => (Tweak (id_of x) None i.+1 0, blk P i))) ?mem_iota // orbT.
by case/esym/orP=> [/eqP/(congr1 (kind \o fst))//|/mapP[j _ /pair_equal_spec[[_ <-]]]].
Qed.

Lemma och_points x y P Q : ~~ civ x -> ~~ civ y -> perm_eq (check_points x P) (check_points y Q) ->
  [/\ size P %/ 64 = size Q %/ 64, checksum P = checksum Q & blocks 64 P = blocks 64 Q -> P = Q].
Proof.
rewrite /check_points => /negbTE -> /negbTE ->; set p := (_, checksum P) => /perm_mem/(_ p).
rewrite mem_head mem_seq1 => /esym/eqP.
case/pair_equal_spec=> -[_ count kinds] sums; split=> // e; apply: (eq_by_blocks e).
move: sums kinds; rewrite /checksum e /padded => /add_injr; case: eqP => [->|_]; case: eqP => [->|_] //.
by move/pad_inj => ->; rewrite ?short_rest.
Qed.

Lemma same_steps x y P Q : id_of x = id_of y -> tag_nonce x P = tag_nonce y Q ->
  civ x = civ y /\ (~~ civ x \/ hid x = 0 \/ P = Q -> nonce_in x P = nonce_in y Q).
Proof.
move=> id; rewrite /tag_nonce {2}/hid -id -/(hid x); case: (posnP (hid x)) => [none|some].
  by rewrite !andbF /civ /civ_steps -id -/(hid x) none => -[].
rewrite !andbT; case: (civ x) (civ y) => -[] //; last by case.
split=> // -[//|[none|->]]; first by rewrite none in some.
by rewrite /nonce_in /a_nonce -id -/(hid x) eqn0Ngt some.
Qed.

Lemma eq_transform x y E K N inverse X : id_of x = id_of y -> ad x.1 = ad y.1 -> len x = len y -> tag_of x = tag_of y ->
  transform x E K N inverse X = transform y E K N inverse X.
Proof.
rewrite /transform /stream /stream_point /block_tweak /tail /streamed /whole /civ /hid.
by move=> -> -> -> ->.
Qed.

Section Tags.
Variables (u sigma : nat) (tau : seq entry) (H : name -> half).
Hypothesis (fine : good u sigma tau) (distinct : forall x y, x \in tau -> y \in tau -> ~~ nonces_collide H x y).
Notation P := (payload_of H).
Notation nonce_of x := (nonce_in x (P x)).

Definition same_claim x y Q := [/\ id_of x = id_of y, ad x.1 = ad y.1, tag_nonce x (P x) = tag_nonce y Q
  & perm_eq (check_points x (P x)) (check_points y Q)].

Lemma same_sealing x y : x \in sealings tau -> y \in sealings tau -> same_claim x y (P y) -> x = y.
Proof.
move=> Sx Sy [id A /(same_steps id)[steps nonces] points].
have same : civ x -> P x = P y by move=> cx; apply: civ_points points; rewrite -?steps.
apply: (same_context fine distinct) => //; apply: nonces.
by case: (civ x) same => [/(_ isT)|]; auto.
Qed.

Variables (E : cipher_query -> block) (K : point -> block).
Hypothesis undo : forall t X, E (t, false, E (t, true, X)) = X.
Hypothesis redo : forall t X, E (t, true, E (t, false, X)) = X.
Hypothesis sealed : forall x, x \in sealings tau -> transform x E K (nonce_of x) false (P x) = body x.

(** Under the nonce N, block i of y is a block of a sealing. *)
Definition replayed y N i := exists x j, [/\ x \in sealings tau, j < whole x,
  block_tweak x (nonce_of x) j = block_tweak y N i & blk (body x) j = blk (body y) i].

Variables x y : entry.
Hypotheses (Sx : x \in sealings tau) (ty : y \in tau) (claim : same_claim x y (opened y E K)).
Hypothesis no_guess : checksum (transform y E K (nonce_of x) true (body y)) = checksum (P x) ->
  forall i, i < whole y -> replayed y (nonce_of x) i.

Lemma same_payload : P x = opened y E K.
Proof.
have [id A /(same_steps id)[steps nonces] points] := claim; have fy := all_fit fine ty.
case: (boolP (civ x)) => cx; first by apply: civ_points points; rewrite -?steps.
have cy : ~~ civ y by rewrite -steps.
have {}nonces := nonces (or_introl cx); have [count sums] := och_points cx cy points; apply.
have := openedE E K (hid_le fy) (not_robust fy); rewrite -nonces => opens.
rewrite !blocksE count size_opened; apply: eq_in_mkseq => i lt; have li : i < whole y by rewrite /whole (negbTE cy).
have [|z [j [Sz lj tweak out]]] := no_guess _ li; first by rewrite -opens.
have input : blk (P z) j = blk (opened y E K) i.
  by rewrite opens /transform blk_join // -out -(sealed Sz) /transform blk_join // tweak redo.
have [id' A' ji _] := block_tweak_inj tweak; rewrite nonces in tweak.
have /negbTE oz := (whole_och lj).1; have e := block_nonce fine Sz (size_opened y E K) lj li tweak input.
by rewrite -input ji (same_context fine distinct Sz Sx) ?oz ?id ?A ?nonces.
Qed.

Lemma other_tag : ~~ sealing y.1 -> tag_of x != tag_of y.
Proof.
move=> /negbTE opening; apply/eqP => tags; have /sealingsP[sx tx] := Sx.
have [id A /(same_steps id)[_ /(_ (or_intror (or_intror same_payload))) nonces] _] := claim.
have fx := all_fit fine tx; have fy := all_fit fine ty.
have lens : len x = len y by rewrite -(size_payload fx sx H) same_payload size_opened.
have bodies : body x = body y.
  rewrite -(sealed Sx) nonces same_payload (@eq_transform x y) //.
  by rewrite {2}(openedE E K (hid_le fy) (not_robust fy)) transformK ?size_body.
suff /(no_clash fine tx ty) e : clash x y by rewrite e opening in sx.
rewrite clashE /forbidden (answerE fx) sx opening -body_tag bodies tags body_tag /ciphertext opening.
move: nonces; rewrite /nonce_in /a_nonce -!/(id_of _) -id A !eqxx.
by case: posnP => // _ ->; rewrite eqxx.
Qed.
End Tags.
