(** An assignment gives a state (out, chain) to each node of a tree of paths. With the keys, it defines one
    edge of a permutation for each node. Permutations that hold these edges compute just that assignment.
    If the key blocks and the classes of the chains are fresh, the edges are new and distinct. *)
From Coq Require Import Ascii.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Permutations FreshValues.
Set Implicit Arguments.
Unset Strict Implicit.

Notation edge := (bool * block * block)%type.

Definition glue (a b : half) : block := fit 64 (a ++ b).
Definition front (x : block) : half := fit 32 x.
Definition back (x : block) : half := fit 32 (drop 32 x).
Lemma glueE a b : glue a b = a ++ b :> bytes. Proof. by rewrite fit_exact // size_cat !size_tuple. Qed.
Lemma front_glue a b : front (glue a b) = a. Proof. by rewrite /front glueE fit_cat. Qed.
Lemma back_glue a b : back (glue a b) = b. Proof. by rewrite /back glueE drop_size_cat ?size_tuple // fit_id. Qed.

Definition call_input (c : half) (step : half * nat) : block := glue step.1 (c ⊕ flag step.2).
Lemma callE pi s step :
  call pi s step = let y := forward pi (call_input (chain s) step) in State (front y) (back y).
Proof. by []. Qed.

(** V has the parent of each of its nodes, users below u, and flags below 16. *)
Definition tree (u : nat) (V : seq node) :=
  [/\ uniq V, forall x, x \in V -> x.1.1 < u
    & forall root p step, (root, rcons p step) \in V -> (root, p) \in V /\ step.2 < 16].

Definition state_at (pis : perms) (key : nat -> bytes) (x : node) : state :=
  foldl (call (ideal pis x.1.2)) (absorb (ideal pis x.1.2) start (key x.1.1) INIT) x.2.

(** What the key blocks and the classes must avoid, given the edges es that the adversary has seen. *)
Definition seen_blocks (es : seq edge) := [seq front e.1.2 | e <- es].
Definition seen_classes (es : seq edge) :=
  class (chain start) :: [seq class (back e.1.2) | e <- es] ++ [seq class (back e.2) | e <- es].

Section Assignment.
Variables (u : nat) (V : seq node) (key : nat -> bytes) (outs chains : node -> half).
Hypothesis is_tree : tree u V.

Definition input_at (x : node) : block :=
  if rev x.2 is step :: p then call_input (chains (x.1, rev p)) step
  else call_input (chain start) (key_step (key x.1.1)).
Definition tree_edges : seq edge := [seq (x.1.2, input_at x, glue (outs x) (chains x)) | x <- V].

Lemma input_root root : input_at (root, [::]) = call_input (chain start) (key_step (key root.1)).
Proof. by []. Qed.
Lemma input_child root p step : input_at (root, rcons p step) = call_input (chains (root, p)) step.
Proof. by rewrite /input_at [(_, _).2]/= rev_rcons revK. Qed.

Lemma edges_give_states (pis : perms) : (forall i, size (key i) <= 32) -> holds tree_edges pis ->
  forall x, x \in V -> state_at pis key x = State (outs x) (chains x).
Proof.
have [_ _ parent] := is_tree; rewrite /holds all_map => short /allP edge [root p].
have step x s t : x \in V -> input_at x = call_input (chain s) t ->
    call (ideal pis x.1.2) s t = State (outs x) (chains x).
  move=> /edge/eqP y e; rewrite callE -e (y : forward (ideal pis x.1.2) (input_at x) = glue _ _).
  by cbv zeta; rewrite front_glue back_glue.
elim/last_ind: p => [|p t IH] Vx.
  by rewrite /state_at /absorb frame_key //; apply: step Vx (input_root _).
have [/IH e _] := parent _ _ _ Vx; rewrite /state_at foldl_rcons -/(state_at pis key (root, p)) e.
exact: (step _ (State (outs (root, p)) (chains (root, p))) t Vx (input_child root p t)).
Qed.

Variable es : seq edge.
Hypothesis fresh_keys : fresh (seen_blocks es) (fun i => (key_step (key i)).1) (iota 0 u).
Hypothesis fresh_chains : fresh (seen_classes es) (fun x => class (chains x)) V.

Lemma class_input c step : step.2 < 16 -> class (back (call_input c step)) = class c.
Proof. by move=> lt; rewrite back_glue class_flag. Qed.

Lemma user_in x : x \in V -> x.1.1 \in iota 0 u.
Proof. by have [_ lt _] := is_tree; rewrite mem_iota; apply: lt. Qed.

Lemma root_not_child root root' p step :
  (root', rcons p step) \in V -> input_at (root, [::]) <> input_at (root', rcons p step).
Proof.
have [_ _ parent] := is_tree; case/parent=> /(fresh_new fresh_chains) new lt /(congr1 (fun x => class (back x))).
by rewrite input_root input_child !class_input ?key_step_flag // => e; rewrite -e mem_head in new.
Qed.

Lemma inputs_distinct : {in V &, injective (fun x : node => (x.1.2, input_at x))}.
Proof.
have [_ _ parent] := is_tree; move=> [root p] [root' p'] + + /pair_equal_spec[same_pi].
case/lastP: p same_pi => [|p t]; case/lastP: p' => [|p' t'] same_pi Vx Vy e.
- move/(congr1 front): e; rewrite !input_root !front_glue => /(fresh_inj fresh_keys (user_in Vx) (user_in Vy)).
  by case: root root' same_pi {Vx Vy} => [? ?] [? ?] /= -> ->.
- by case: (root_not_child Vy e).
- by case: (root_not_child Vx (esym e)).
have [[Vp lt] [Vp' lt']] := (parent _ _ _ Vx, parent _ _ _ Vy); rewrite !input_child in e.
have same : (root, p) = (root', p').
  by apply: (fresh_inj fresh_chains Vp Vp'); rewrite -(class_input _ lt) e class_input.
move: (congr1 front e) (congr1 back e); rewrite !front_glue !back_glue same => e1 /add_injr/(flag_inj lt lt') e2.
by case: same => -> ->; rewrite [t]surjective_pairing e1 e2 -surjective_pairing.
Qed.

Lemma input_new x j y : x \in V -> (j, input_at x, y) \notin es.
Proof.
have [_ _ parent] := is_tree; case: x => root; case/lastP=> [/user_in|p t /parent[Vp lt]].
  move/(fresh_new fresh_keys); apply: contra => /(map_f (fun e : edge => front e.1.2)).
  by rewrite input_root front_glue.
apply: contra (fresh_new fresh_chains Vp) => /(map_f (fun e : edge => class (back e.1.2))).
by rewrite input_child class_input // in_cons mem_cat => ->; rewrite orbT.
Qed.

(** So each node costs at most a factor of 2^512. *)
Lemma Pr_tree_edges :
  (Pr (holds es) <= (#|{: block}| ^ size V)%:R * Pr (holds (tree_edges ++ es)))%R.
Proof.
have [distinct _ _] := is_tree; rewrite -[size V](size_map _ _ : size tree_edges = _); apply: Pr_more_edges.
- by rewrite -map_comp map_inj_in_uniq //; apply: inputs_distinct.
- rewrite -map_comp map_inj_in_uniq // => x y Vx Vy /(congr1 (fun e => class (back e.2))).
  by rewrite !back_glue; apply: (fresh_inj fresh_chains).
move=> _ /mapP[x Vx ->]; split; first by apply/inputsP => -[y]; apply/negP/input_new.
apply: contra (fresh_new fresh_chains Vx) => /outputsP[a /(map_f (fun e : edge => class (back e.2)))].
by rewrite back_glue in_cons mem_cat => ->; rewrite !orbT.
Qed.
End Assignment.
