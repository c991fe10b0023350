(** The sealings of a good transcript do not meet, if their hashed nonces are distinct: no two blocks have
    the same input or output under one tweak, and no two blocks of stream come from one point.
    OCH's tweaks hold the nonce, but for a first block that hides it; CIV's points hold the IV. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Layers IdealPaths Entries Reach.
Set Implicit Arguments.
Unset Strict Implicit.

Definition sealings (tau : seq entry) := [seq x <- tau | sealing x.1].
Record good u sigma (tau : seq entry) : Prop := Good {
  all_fit : forall x, x \in tau -> fits u sigma x;
  no_clash : forall x y, x \in tau -> y \in tau -> clash x y -> x = y }.
Definition nonces_collide (H : name -> half) (x y : entry) :=
  (nonce_name x != nonce_name y) && (H (nonce_name x) == H (nonce_name y)).

Lemma sealingsP tau x : reflect (sealing x.1 /\ x \in tau) (x \in sealings tau).
Proof. by rewrite mem_filter; apply: andP. Qed.

Lemma clashE x y : clash x y = [|| forbidden x.1 x.2 y.1,
  [&& draws_iv x.1, draws_iv y.1, id_of x == id_of y
    & drop (payload_size x.1) (odflt [::] x.2) == drop (payload_size y.1) (odflt [::] y.2)]
  | [&& sealing x.1 && ~~ draws_iv x.1, sealing y.1 && ~~ draws_iv y.1, id_of x == id_of y, 0 < hid x
      & take 64 (odflt [::] x.2) == take 64 (odflt [::] y.2)]].
Proof. by case: x y => ? ? []. Qed.

Lemma block_tweak_inj x y N N' i j : block_tweak x N i = block_tweak y N' j ->
  [/\ id_of x = id_of y, ad x.1 = ad y.1, i = j & N = N' \/ i = 0 /\ 0 < hid x].
Proof.
case=> id + ij; rewrite /hid -id -ij; case: ifP => [/andP[/eqP ? ?] []|_ []]; first by split=> //; right.
by split=> //; left.
Qed.

Lemma counter_inj iv iv' i j : (N.of_nat i < 2 ^ 128)%num -> (N.of_nat j < 2 ^ 128)%num ->
  fit 64 (fit 32 iv ++ of_int 32 (N.of_nat i)) = fit 64 (fit 32 iv' ++ of_int 32 (N.of_nat j)) ->
  fit 32 iv = fit 32 iv' /\ i = j.
Proof.
move=> li lj /fit_inj; rewrite !size_cat !size_of_int !size_tuple => /(_ erefl isT)/eqP.
rewrite eqseq_cat ?size_tuple // => /andP[/eqP/val_inj -> /eqP/(congr1 to_int)].
by rewrite !of_intK; [move/Nat2N.inj | apply: N.lt_trans lj _ | apply: N.lt_trans li _].
Qed.

Section Sealings.
Variables (u sigma : nat) (tau : seq entry) (H : name -> half).
Hypothesis (fine : good u sigma tau) (distinct : forall x y, x \in tau -> y \in tau -> ~~ nonces_collide H x y).
Notation P := (payload_of H).
Notation nonce_of x := (nonce_in x (P x)).

Lemma sealing_fits x : x \in sealings tau -> fits u sigma x.
Proof. by case/sealingsP=> _ /(all_fit fine). Qed.

(** One context is sealed under again only with CIV's steps, and with another payload. *)
Lemma same_context x y : x \in sealings tau -> y \in sealings tau -> id_of x = id_of y -> ad x.1 = ad y.1 ->
  nonce_of x = nonce_of y -> (civ x -> P x = P y) -> x = y.
Proof.
move=> /sealingsP[sx tx] /sealingsP[sy ty] id A; have fx := all_fit fine tx; have fy := all_fit fine ty.
rewrite (nonce_payload fx) // (nonce_payload fy) // => marks same; apply: (no_clash fine) => //.
rewrite clashE /forbidden sx sy -!/(id_of _) -id A !eqxx; apply/orP; left; apply/and5P; split=> //.
  move: marks (distinct tx ty); rewrite /mark /hid -id /nonces_collide; case: ifP => [_ /val_inj ->|_ -> //].
  by rewrite eqxx andbT negbK => /eqP[_ ->].
rewrite -(text_payload fx sx H) -(text_payload fy sy H) /hid -id; move: same (not_robust fx).
by rewrite /civ /civ_steps /robust; case: mode_of => //; [rewrite eqxx | move=> -> //; rewrite eqxx orbT].
Qed.

(** The tweak and the input of a block tell the nonce. *)
Lemma block_nonce x y Q i j : x \in sealings tau -> size Q = len y -> i < whole x -> j < whole y ->
  block_tweak x (nonce_of x) i = block_tweak y (nonce_in y Q) j -> blk (P x) i = blk Q j -> nonce_of x = nonce_in y Q.
Proof.
move=> Sx sized /whole_och[_ lx] /whole_och[_ ly] /block_tweak_inj[id _ <- [//|[-> some]]] e.
have fx := sealing_fits Sx; have /sealingsP[sx _] := Sx; have le := hid_le fx.
rewrite -(@nonce_in_blk x (P x)) ?(size_payload fx) // -(@nonce_in_blk y Q) ?sized /hid -?id // e.
by rewrite /nonce_in /a_nonce -id -/(hid x) eqn0Ngt some.
Qed.

Section Blocks.
Variables (x y : entry) (i j : nat).
Hypotheses (Sx : x \in sealings tau) (Sy : y \in sealings tau) (li : i < whole x) (lj : j < whole y).
Hypothesis same_tweak : block_tweak x (nonce_of x) i = block_tweak y (nonce_of y) j.

Lemma same_input : blk (P x) i = blk (P y) j -> x = y /\ i = j.
Proof.
have [id A ij _] := block_tweak_inj same_tweak; have /sealingsP[sy _] := Sy.
move/(block_nonce Sx (size_payload (sealing_fits Sy) sy H) li lj same_tweak) => e; split=> //.
by apply: same_context => //; case/whole_och: li => /negbTE ->.
Qed.

Lemma same_output : blk (body x) i = blk (body y) j -> x = y /\ i = j.
Proof.
have [/negbTE ox lx] := whole_och li; have [/negbTE oy ly] := whole_och lj.
have [id A <- [e _|[-> some] /(congr1 (@tval _ _))]] := block_tweak_inj same_tweak.
  by split=> //; apply: same_context; rewrite ?ox.
have /sealingsP[sx tx] := Sx; have /sealingsP[sy ty] := Sy.
rewrite /blk !drop0 !fit_take ?size_body // !take_take // /ciphertext sx sy => e; split=> //.
apply: (no_clash fine) => //; rewrite clashE (draws_civ (sealing_fits Sx)) // (draws_civ (sealing_fits Sy)) //.
by rewrite sx sy ox oy id some e !eqxx !orbT.
Qed.
End Blocks.

Lemma same_point x y i j : (N.of_nat sigma < 2 ^ 128)%num -> x \in sealings tau -> y \in sealings tau ->
  i < streamed x -> j < streamed y -> stream_point x (nonce_of x) i = stream_point y (nonce_of y) j -> x = y /\ i = j.
Proof.
move=> small Sx Sy li lj; have fx := sealing_fits Sx; have fy := sealing_fits Sy.
have below k : k < sigma -> (N.of_nat k < 2 ^ 128)%num by move=> lt; apply: N.lt_trans small; clear -lt; lia.
have bi := below _ (leq_trans li (streamed_small fx)); have bj := below _ (leq_trans lj (streamed_small fy)).
move: li lj; rewrite /stream_point /streamed; case cx: (civ x); case cy: (civ y) => li lj /pair_equal_spec[[]] //.
  have /sealingsP[sx tx] := Sx; have /sealingsP[sy ty] := Sy.
  move=> id /(counter_inj bi bj)[/fit_inj]; rewrite (size_tag fx) // (size_tag fy) // {1}/tag_size id.
  move/(_ erefl (tag_size_le fx)); rewrite /tag_of (len_sealed fx) // (len_sealed fy) // /ciphertext sx sy => e.
  split=> //; apply: (no_clash fine) => //.
  by rewrite clashE (draws_civ fx) // (draws_civ fy) // cx cy id e !eqxx orbT.
move=> id A e _ _; split; first by apply: same_context; rewrite ?cx.
by move: li lj; rewrite !ltnS !leqn0 => /eqP -> /eqP ->.
Qed.
End Sealings.
