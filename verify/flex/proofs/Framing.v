(** How data becomes a path. Only the last step of a frame has a flag other than 0, and that flag gives the
    domain and says whether the step is padded. So a path splits into frames in at most one way.
    Long data is cut into leaves, and its path holds their outputs, which fix the data unless two collide. *)
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings.
Set Implicit Arguments.
Unset Strict Implicit.

(** * One frame *)

Definition last_step (y : bytes) (d : nat) : half * nat :=
  if size y == 32 then (fit 32 y, 2 * d) else (pad 32 y, 2 * d + 1).

Lemma last_step_domain y d : (last_step y d).2 %/ 2 = d.
Proof. by rewrite /last_step; case: ifP => _ /=; lia. Qed.

Lemma last_step_inj y y' d : size y <= 32 -> size y' <= 32 -> last_step y d = last_step y' d -> y = y'.
Proof.
rewrite /last_step => le le'; case: eqP => e; case: eqP => e' /pair_equal_spec[same flag]; try lia.
  by apply: fit_inj same; lia.
by apply: pad_inj same; lia.
Qed.

Lemma frame_steps x d : exists (bs : seq half) y,
  [/\ x = join bs ++ y, size y <= 32 & frame x d = rcons [seq (b, 0) | b <- bs] (last_step y d)].
Proof.
pose n := (size x).-1 %/ 32 * 32; exists (blocks 32 (take n x)), (drop n x); split=> //.
  have whole : rest 32 (take n x) = [::] by apply: size0nil; rewrite size_rest size_takel /n; lia.
  by rewrite -[join _]cats0 -whole join_blocks // cat_take_drop.
by rewrite size_drop /n; lia.
Qed.

Lemma size_frame x d : size (frame x d) = (size x).-1 %/ 32 + 1.
Proof. by rewrite size_rcons size_map size_blocks size_takel; lia. Qed.
Lemma size_frame_le x d : size (frame x d) <= size x %/ 32 + 1.
Proof. by rewrite size_frame; lia. Qed.

(** No frame is the beginning of another. *)
Lemma frame_cat_inj x x' d d' p p' : 0 < d -> 0 < d' ->
  frame x d ++ p = frame x' d' ++ p' -> [/\ x = x', d = d' & p = p'].
Proof.
have [bs [y [ex le ->]]] := frame_steps x d; have [bs' [y' [ex' le' ->]]] := frame_steps x' d'.
rewrite {}ex {}ex' => pos pos'; have := last_step_domain y d; have := last_step_domain y' d'.
move: (@last_step_inj y y' d le le'); rewrite !cat_rcons => inj dom' dom e.
suff [-> step ->] : [/\ bs = bs', last_step y d = last_step y' d' & p = p'].
  have dd : d = d' by rewrite -dom step.
  by rewrite inj // step dd.
move: (last_step y d) (last_step y' d') dom dom' e => s s' dom dom' {inj}.
elim: bs bs' => [|b bs IH] [|b' bs'] /=; first by case.
- by case=> e; rewrite -dom e in pos.
- by case=> e; rewrite -dom' -e in pos'.
- by case=> -> /IH[-> -> ->].
Qed.

Lemma frame_inj x x' d : 0 < d -> frame x d = frame x' d -> x = x'.
Proof. by move=> pos /(congr1 (cat^~ [::]))/frame_cat_inj[]. Qed.

Definition small_flags (p : path) := all (fun step : half * nat => step.2 < 16) p.
Lemma small_flags_cat p q : small_flags (p ++ q) = small_flags p && small_flags q.
Proof. exact: all_cat. Qed.
Lemma frame_flags x d : d < 8 -> small_flags (frame x d).
Proof.
have [bs [y [_ _ ->]]] := frame_steps x d => lt; rewrite /small_flags all_rcons all_map.
by apply/andP; split; [have := last_step_domain y d; lia | apply/allP].
Qed.

(** The domain of the last frame of a path. *)
Definition last_domain (p : path) := (last (blank 32, 0) p).2 %/ 2.
Lemma last_domain_frame p x d : last_domain (p ++ frame x d) = d.
Proof. by rewrite /last_domain last_cat last_rcons last_step_domain. Qed.

(** * Several frames *)

Definition frames (xs : seq (bytes * nat)) : path := flatten [seq frame x.1 x.2 | x <- xs].
Lemma frames_cons x xs : frames (x :: xs) = frame x.1 x.2 ++ frames xs. Proof. by []. Qed.
Lemma frames_cat xs ys : frames (xs ++ ys) = frames xs ++ frames ys.
Proof. by rewrite /frames map_cat flatten_cat. Qed.

Lemma frames_inj xs ys : all (fun x => 0 < x.2) xs -> all (fun x => 0 < x.2) ys -> frames xs = frames ys -> xs = ys.
Proof.
have filled x zs : frames (x :: zs) <> [::].
  by move/(congr1 size); rewrite frames_cons size_cat size_frame addn1.
elim: xs ys => [|[x d] xs IH] [|[y e] ys] //; [by move=> _ _ /esym/filled | by move=> _ _ /filled |].
by rewrite !frames_cons => /andP[pd pxs] /andP[pe pys] /(frame_cat_inj pd pe)[/= -> -> /IH ->].
Qed.

(** * Leaves *)

Lemma size_leaves x : size (leaves x) = (size x + 511) %/ 512. Proof. exact: size_mkseq. Qed.

Lemma flatten_leaves x : flatten (leaves x) = x.
Proof.
rewrite /leaves -[RHS](@take_oversize _ ((size x + 511) %/ 512 * 512)); last by lia.
elim: (_ %/ _) => [|m IH]; first by rewrite mul0n take0.
by rewrite mkseqS flatten_rcons IH mulSnr takeD.
Qed.

Lemma size_leaf_frames x : sumn [seq size (frame leaf LEAF) | leaf <- leaves x] <= (size x + 31) %/ 32.
Proof.
suff steps m : m <= (size x + 511) %/ 512 ->
    sumn [seq size (frame leaf LEAF) | leaf <- mkseq (fun i => take 512 (drop (i * 512) x)) m]
    <= minn (16 * m) ((size x + 31) %/ 32).
  by apply: leq_trans (steps _ (leqnn _)) (geq_minr _ _).
elim: m => // m IH lt; rewrite mkseqS map_rcons sumn_rcons size_frame size_take size_drop.
by move: (sumn _) (IH (ltnW lt)) => total; case: ifP; lia.
Qed.

(** * Long data *)

(** The leaves that [absorb_long] hashes, and the frames that it then adds to the path p. *)
Definition tree_leaves (x : bytes) : seq bytes := if size x <= 1024 then [::] else leaves x.
Definition long_frames (H : path -> half) (p : path) (x : bytes) (d : nat) : seq (bytes * nat) :=
  if size x <= 1024 then [:: (x, d)] else [:: (join (map H (long_leaves p x)), ROOT); ([::], d)].

Lemma long_leavesE p x : long_leaves p x = [seq p ++ frame leaf LEAF | leaf <- tree_leaves x].
Proof. by rewrite /long_leaves /tree_leaves; case: ifP. Qed.
Lemma long_pathE H p x d : long_path H p x d = p ++ frames (long_frames H p x d).
Proof. by rewrite /long_path /long_frames; case: ifP => _; rewrite !frames_cons cats0. Qed.

Lemma eq_long_path H H' p x d : {in long_leaves p x, H =1 H'} -> long_path H p x d = long_path H' p x d.
Proof. by rewrite /long_path => /eq_in_map ->. Qed.

Lemma long_path_flags H p x d : d < 8 -> small_flags p -> small_flags (long_path H p x d).
Proof. by move=> lt ok; rewrite /long_path; case: ifP => _; rewrite !small_flags_cat ok !frame_flags. Qed.
Lemma long_leaves_flags p x : small_flags p -> all small_flags (long_leaves p x).
Proof. by move=> ok; rewrite long_leavesE; apply/allP => _ /mapP[y _ ->]; rewrite small_flags_cat ok frame_flags. Qed.

Lemma long_path_domain H p x d : last_domain (long_path H p x d) = d.
Proof. by rewrite /long_path; case: ifP => _; rewrite ?catA last_domain_frame. Qed.
Lemma long_leaves_domain p x q : q \in long_leaves p x -> last_domain q = LEAF.
Proof. by rewrite long_leavesE => /mapP[y _ ->]; apply: last_domain_frame. Qed.

(** All the calls of the permutation that [absorb_long] makes. *)
Lemma long_calls H p x d :
  sumn [seq size (frame leaf LEAF) | leaf <- tree_leaves x] + size (frames (long_frames H p x d)) <= size x %/ 30 + 3.
Proof.
rewrite /tree_leaves /long_frames /long_leaves; case: ifP => _; rewrite !frames_cons cats0.
  by rewrite add0n size_frame [(_, _).1]/=; lia.
rewrite size_cat !size_frame size_join size_map size_map size_leaves [size (_, _).1]/=.
by move: (sumn _) (size_leaf_frames x) => total; lia.
Qed.

Lemma collision_sub H ps ps' qs qs' :
  {subset ps <= qs} -> {subset ps' <= qs'} -> collision H ps ps' -> collision H qs qs'.
Proof. by move=> sub sub' [p [p' [/sub ? /sub' ? ? ?]]]; exists p, p'. Qed.

Lemma same_outputs (H : path -> half) ps ps' : map H ps = map H ps' -> ps = ps' \/ collision H ps ps'.
Proof.
elim: ps ps' => [|p ps IH] [|p' ps'] //; first by left.
case=> same /IH[->|hit]; last by right; apply: collision_sub hit => q; rewrite inE orbC => ->.
by case: (p =P p') => [->|ne]; [left | right; exists p, p'; rewrite !mem_head].
Qed.

(** The frames of long data, whatever follows them, fix the data unless two leaves collide. *)
Lemma long_frames_inj H p x x' d xs xs' : d <> ROOT ->
  long_frames H p x d ++ xs = long_frames H p x' d ++ xs' ->
  x = x' /\ xs = xs' \/ collision H (long_leaves p x) (long_leaves p x').
Proof.
move=> ne; rewrite /long_frames; case: ifP => long; case: ifP => long' []; [by left | by [] | by move=> _ /esym |].
move=> /join_inj-/(_ isT)/same_outputs[|hit _]; last by right.
rewrite /long_leaves long long' => /inj_map same ->; left; split=> //.
rewrite -[x]flatten_leaves same ?flatten_leaves // => y y' /(congr1 (drop (size p))).
by rewrite !drop_size_cat //; apply: frame_inj.
Qed.
