(** When nodes go to a random table, the leaves of some fixed names seldom collide.
    A leaf of the setup data has a fixed path, and the path of a leaf of A reads only leaves of the setup
    data. So of any two leaves, one has an entry that neither path reads, and that entry can be drawn last. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Strings Probability Framing Paths NameProgram NodeCount.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

(** Two entries, at places that do not depend on the first, are seldom equal. *)
Lemma Pr_same_entries (J T : finType) (i j : {ffun J -> T} -> J) :
  (forall f t, i (update f (i f) t) = i f) -> (forall f t, j (update f (i f) t) = j f) ->
  (Pr (fun f => (i f != j f) && (f (i f) == f (j f))) <= 1 / #|T|%:R)%R.
Proof.
move=> keep_i keep_j; set same := (fun f => _ && _).
pose swap (w : {ffun J -> T} * T) := (update w.1 (i w.1) w.2, w.1 (i w.1)).
have swapK : involutive swap.
  case=> f t; rewrite /swap /= keep_i updateE eqxx; congr pair.
  by apply/ffunP => x; rewrite !updateE; case: eqP => // ->.
have -> : Pr same = Pr (fun w => same (swap w).1).
  rewrite /Pr (mean_inj (fun w => (same w.1)%:R%R) (inv_inj swapK)) mean_pair.
  by apply: eq_mean => f; rewrite /= (mean_const (f (i f))).
rewrite Pr_pair; apply: mean_le_const => [|f]; first by rewrite divr_ge0 ?ler01 ?ler0n.
apply: Pr_unique => t t'; rewrite /same /= !keep_i !keep_j !updateE eqxx (eq_sym (j f)).
by case: (i f == j f) => //= /eqP -> /eqP ->.
Qed.

(** * Leaves, listed without regard to any output *)

(** A leaf is the part of a name that hashes it, and its bytes. *)
Notation leaf := (name * bytes)%type.
Definition own_leaves (n : name) : seq leaf :=
  map (pair n) match n.2 with
               | Root => tree_leaves (encode (cfg n.1) ++ setup n.1)
               | Ad A => tree_leaves A
               | _ => [::]
               end.
Definition all_leaves (ns : seq name) : seq leaf := flatten (map own_leaves (all_parts ns)).
(** The leaves of the setup data are early, and those of A are late. *)
Definition early (a : leaf) := if a.1.2 is Root then true else false.
Definition leaf_node (G : node -> half) (a : leaf) : node :=
  let id := a.1.1 in
  node_at id ((if early a then [::] else root_path (outputs G id) (cfg id) (setup id)) ++ frame a.2 LEAF).

Lemma size_all_leaves ns : size (all_leaves ns) <= weight ns.
Proof.
have few x : size (tree_leaves x) <= size x %/ 30 by rewrite /tree_leaves; case: ifP; rewrite // size_leaves; lia.
apply: within_weight => -[id x]; rewrite size_map.
by case: x => // [|A]; apply: leq_trans (few _) _; rewrite /own_cost /=; lia.
Qed.

Lemma leaf_nodesE G n : leaf_nodes G n = map (leaf_node G) (flatten [seq own_leaves (n.1, x) | x <- parts n.2]).
Proof.
rewrite /leaf_nodes leaves_ofE; case: n.2 => [|b|N|A|A N|A [N|] X].
all: by rewrite /= !long_leavesE !cats0 ?map_cat -!map_comp.
Qed.

Lemma mem_all_leaves G ns x : x \in map (leaf_node G) (all_leaves ns) <-> exists2 n, n \in ns & x \in leaf_nodes G n.
Proof.
split=> [/mapP[a /flatten_mapP[m]]|[n there]].
  rewrite mem_undup => /flatten_mapP[n there /mapP[y part ->]] mine ->; exists n => //.
  by rewrite leaf_nodesE; apply/map_f/flatten_mapP; exists y.
rewrite leaf_nodesE => /mapP[a /flatten_mapP[y part mine] ->]; apply/map_f/flatten_mapP.
by exists (n.1, y); first exact: mem_all_parts.
Qed.

Lemma eq_leaf_node G G' a : (forall id y, G (node_at id (frame y LEAF)) = G' (node_at id (frame y LEAF))) ->
  leaf_node G a = leaf_node G' a.
Proof.
move=> same; rewrite /leaf_node /root_path (@eq_long_path _ (outputs G' a.1.1)) //.
by rewrite long_leavesE => _ /mapP[y _ ->]; apply: same.
Qed.

Lemma late_leaf_node G a id y : ~~ early a -> leaf_node G a != node_at id (frame y LEAF).
Proof.
move=> /negbTE late; apply/eqP => /pair_equal_spec[_]; rewrite late /root_path /long_path -[frame y _]cats0.
by case: ifP => _; rewrite cat0s -?catA => /frame_cat_inj[].
Qed.

(** * Collisions *)

Definition collide (G : node -> half) (x y : node) := (x != y) && (G x == G y).
Definition leaves_collide (G : node -> half) (ns : seq name) :=
  has (fun a => has (fun b => collide G (leaf_node G a) (leaf_node G b)) (all_leaves ns)) (all_leaves ns).
Definition lookup (dom : seq node) (f : table dom half) (x : node) : half := f (slot dom x).

Local Open Scope ring_scope.

Lemma Pr_two_leaves (dom : seq node) a b : (forall G, leaf_node G a \in dom) -> early a ==> early b ->
  Pr (fun f : table dom half => collide (lookup f) (leaf_node (lookup f) a) (leaf_node (lookup f) b)) <= 1%N /2^ 256.
Proof.
move=> there order; pose place c (f : table dom half) := slot dom (leaf_node (lookup f) c).
have keep c f t : early a ==> early c -> place c (update f (place a f) t) = place c f.
  case late: (early a) => /= first; congr slot; first by rewrite /leaf_node first.
  apply: eq_leaf_node => id y; rewrite {1}/lookup updateE eq_sym slot_eq // ifN //.
  by rewrite late_leaf_node ?late.
rewrite -(over_card 1 32); apply: le_trans (@Pr_same_entries _ _ (place a) (place b) _ _).
- by apply: Pr_le => f; rewrite slot_eq.
- by move=> f t; rewrite keep ?implybb.
- by move=> f t; rewrite keep.
Qed.

Theorem Pr_leaves_collide (dom : seq node) ns : (forall G n, n \in ns -> {subset leaf_nodes G n <= dom}) ->
  Pr (fun f : table dom half => leaves_collide (lookup f) ns) <= (weight ns * weight ns)%N /2^ 256.
Proof.
move=> enough; have there a : a \in all_leaves ns -> forall G, leaf_node G a \in dom.
  by move=> listed G; have /mem_all_leaves[n /enough] := map_f (leaf_node G) listed; apply.
apply: le_trans (over_le (leq_mul (size_all_leaves ns) (size_all_leaves ns)) (leqnn _)).
rewrite overM; apply: Pr_has_le => a /there in_a; rewrite -[size (all_leaves ns)]muln1 overM.
apply: Pr_has_le => b /there in_b; case order: (early a ==> early b); first exact: Pr_two_leaves.
apply: le_trans (@Pr_two_leaves dom b a in_b _); last by case: (early a) (early b) order => -[].
by apply: Pr_le => f /andP[ne /eqP same]; rewrite /collide eq_sym ne same eqxx.
Qed.
