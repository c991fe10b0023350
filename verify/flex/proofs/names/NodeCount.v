(** The tree of the paths asked for some names has at most [weight] nodes, whatever the outputs are.
    Each part of a name adds the nodes of one [absorb] or [absorb_long], and [own_cost] pays for them. *)
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Framing Paths NameProgram.
Set Implicit Arguments.
Unset Strict Implicit.

(** * The paths that a part adds *)

Definition branch (p q : path) : seq path := mkseq (fun i => p ++ take i.+1 q) (size q).
Definition long_branches H (p : path) (x : bytes) (d : nat) : seq path :=
  flatten [seq branch p (frame leaf LEAF) | leaf <- tree_leaves x] ++ branch p (frames (long_frames H p x d)).

Lemma size_long_branches H p x d : size (long_branches H p x d) <= size x %/ 30 + 3.
Proof.
rewrite size_cat size_flatten /shape -map_comp size_mkseq.
by rewrite (eq_map (fun leaf => size_mkseq _ (size (frame leaf LEAF)))); apply: long_calls.
Qed.

(** S has p and all that comes before it. *)
Definition reaches (S : pred path) (p : path) := forall n, S (take n p).

Lemma reaches_branch S p q : reaches S p -> all S (branch p q) -> reaches S (p ++ q).
Proof.
move=> before /allP after n; rewrite take_cat; case: ifP => // _.
have -> : take (n - size p) q = take (minn (n - size p) (size q)) q.
  by case: leqP => // /ltnW le; rewrite !take_oversize.
case: (minn _ _) (geq_minr (n - size p) (size q)) => [_|i lt]; first by rewrite take0 cats0 -[p]take_size.
by apply/after/mapP; exists i; rewrite ?mem_iota.
Qed.
Lemma reaches_long S H p x d : reaches S p -> all S (long_branches H p x d) ->
  reaches S (long_path H p x d) /\ {in long_leaves p x, forall q, reaches S q}.
Proof.
rewrite all_cat long_pathE long_leavesE => before /andP[/allP sides trunk]; split; first exact: reaches_branch.
move=> _ /mapP[leaf there ->]; apply: reaches_branch => //; apply/allP => q on.
by apply/sides/flatten_mapP; exists leaf.
Qed.

Section Own.
Variables (H : path -> half) (id : subkey).
Let to := path_of H (cfg id) (setup id).

Definition own_paths (x : use) : seq path :=
  match x with
  | Root => [::] :: long_branches H [::] (encode (cfg id) ++ setup id) INIT
  | Expand b => branch (to Root) (frame [:: byte_of b] EXPAND)
  | HashedNonce nonce => branch (to Root) (frame nonce NONCE)
  | Ad A => long_branches H (to Root) A AD
  | Nonce A nonce => branch (to (Ad A)) (frame nonce NONCE)
  | Tag A None X => branch (to (Ad A)) (frame X TAG)
  | Tag A (Some nonce) X => branch (to (Nonce A nonce)) (frame X TAG)
  end.

Lemma size_own_paths x : size (own_paths x) <= own_cost (id, x).
Proof.
case: x => [|b|n|A|A n|A [n|] X]; rewrite /own_paths ?size_mkseq ?size_frame_le ?size_long_branches //;
  try by rewrite size_frame ?size_tuple.
apply: leq_ltn_trans (size_long_branches _ _ _ _) _; rewrite /own_cost /=; lia.
Qed.

Lemma reaches_use S x : all (fun y => all S (own_paths y)) (parts x) ->
  reaches S (to x) /\ {in leaves_of H (cfg id) (setup id) x, forall q, reaches S q}.
Proof.
case/andP=> /andP[key /reaches_long[//|root early]] others; split; last first.
  move=> q; rewrite leaves_ofE mem_cat => /orP[/early //|].
  by case: x others => [|b|n|A|A n|A [n|] X] // /andP[/(reaches_long root)[_ late] _] /late.
case: x others => [//|b|n|A|A n|A [n|] X] /andP[]; try by move/(reaches_branch root).
all: case/(reaches_long root) => // after _ /andP[/(reaches_branch after) next] //.
by case/andP=> /(reaches_branch next); rewrite -catA.
Qed.
End Own.

(** * The whole tree *)

Definition all_parts (ns : seq name) : seq name := undup (flatten [seq [seq (n.1, x) | x <- parts n.2] | n <- ns]).

Lemma mem_all_parts ns n x : n \in ns -> x \in parts n.2 -> (n.1, x) \in all_parts ns.
Proof. by move=> there part; rewrite mem_undup; apply/flatten_mapP; exists n; last exact: map_f. Qed.

Lemma within_weight T (f : name -> seq T) ns :
  (forall n, size (f n) <= own_cost n) -> size (flatten (map f (all_parts ns))) <= weight ns.
Proof.
by move=> le; rewrite /weight -/(all_parts ns); elim: (all_parts ns) => //= n r; rewrite size_cat; apply: leq_add.
Qed.

Definition tree (xs : seq node) : seq node := undup (flatten (map nodes_to xs)).

Theorem size_tree G ns : size (tree (flatten (map (nodes_for G) ns))) <= weight ns.
Proof.
pose own (n : name) := map (node_at n.1) (own_paths (outputs G n.1) n.1 n.2).
apply: leq_trans (@within_weight _ own ns _); last by case=> id x; rewrite size_map size_own_paths.
apply: uniq_leq_size (undup_uniq _) _ => y; rewrite mem_undup.
case/flatten_mapP=> x /flatten_mapP[n there asked] /mapP[i _ ->].
pose counted p := node_at n.1 p \in flatten (map own (all_parts ns)).
have [|trunk sides] := @reaches_use (outputs G n.1) n.1 counted n.2.
  apply/allP => z part; apply/allP => p mine; apply/flatten_mapP.
  by exists (n.1, z); [apply: mem_all_parts | apply: map_f].
by move: asked; rewrite mem_rcons inE => /orP[/eqP ->|/mapP[p leaf ->]]; [apply: trunk | apply: sides].
Qed.

(** * A finite set with every node that is asked *)

Lemma depth_tree x xs : x \in xs -> size x.2 < size (tree xs).
Proof.
move=> there; rewrite -[_.+1](size_iota 0) -(size_map (fun y : node => size y.2) (tree xs)).
apply: uniq_leq_size (iota_uniq _ _) _ => i lt; apply/mapP; exists (x.1, take i x.2).
  by rewrite mem_undup; apply/flatten_mapP; exists x => //; apply/mapP; exists i.
by rewrite size_takel //; rewrite mem_iota in lt.
Qed.

Lemma short_paths n : exists dom : seq path, forall p, size p < n -> small_flags p -> p \in dom.
Proof.
have [steps all_steps] : exists steps : path, forall b flag, flag < 16 -> (b, flag) \in steps.
  exists [seq (b, flag) | b <- enum {: half}, flag <- iota 0 16] => b flag lt.
  by rewrite allpairs_f ?mem_enum ?mem_iota.
elim: n => [|n [dom all_in]]; first by exists [::].
exists ([::] :: [seq step :: p | step <- steps, p <- dom]) => -[|[b flag] p] lt; first by rewrite mem_head.
by case/andP=> small ok; rewrite in_cons (@allpairs_f _ _ _ (@cons _)) ?orbT ?all_steps ?all_in.
Qed.

Lemma nodes_for_shape G n x : x \in nodes_for G n -> x.1.1 = user n.1 /\ small_flags x.2.
Proof.
rewrite mem_rcons inE => /orP[/eqP ->|/mapP[p leaf ->]]; split=> //; first exact: path_of_flags.
exact: allP (leaves_of_flags _ _ _ _) _ leaf.
Qed.

Lemma enough_nodes u sigma : exists dom : seq node, forall G ns n,
  weight ns <= sigma -> n \in ns -> user n.1 < u -> {subset nodes_for G n <= dom}.
Proof.
have [paths all_in] := short_paths sigma.
exists [seq (key, p) | key <- [seq (i, b) | i <- iota 0 u, b <- [:: false; true]], p <- paths].
move=> G ns n light there lt x asked; have [mine flags] := nodes_for_shape asked.
have short : size x.2 < sigma.
  by apply: leq_trans light; apply: leq_trans (size_tree G ns); apply/depth_tree/flatten_mapP; exists n.
case: x mine flags short {asked} => -[i b] p mine flags short; apply: allpairs_f; last exact: all_in.
by apply: allpairs_f; [rewrite mem_iota [i]mine | case: (b)].
Qed.
