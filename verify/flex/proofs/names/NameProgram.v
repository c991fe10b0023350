(** F on a name, from F on paths: ask for the leaves of the setup data, then for those of A, and then for
    the path that their outputs give. *)
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Strings Adversaries Framing Paths Layers.
Set Implicit Arguments.
Unset Strict Implicit.

(** * The nodes of a name, when G gives the output at each node *)

Definition node_at (id : subkey) (p : path) : node := (user id, sparkle (cfg id), p).

Section Nodes.
Variable G : node -> half.
Definition outputs (id : subkey) (p : path) : half := G (node_at id p).
Definition name_node (n : name) : node := node_at n.1 (path_of (outputs n.1) (cfg n.1) (setup n.1) n.2).
Definition leaf_nodes (n : name) : seq node := map (node_at n.1) (leaves_of (outputs n.1) (cfg n.1) (setup n.1) n.2).
Definition nodes_for (n : name) : seq node := rcons (leaf_nodes n) (name_node n).
Definition hash_by (n : name) : half := G (name_node n).
End Nodes.

Lemma eq_name_node G G' n : {in leaf_nodes G n, G =1 G'} -> name_node G n = name_node G' n.
Proof. by move=> same; congr node_at; apply: eq_path_of => p leaf; apply/same/map_f. Qed.

(** * The program *)

Notation path_program := (adversary (pi_query + node) bytes).

Definition ask_path (id : subkey) (p : path) : path_program bytes := ask (inr (node_at id p)).
Definition find_long_path (id : subkey) (p : path) (data : bytes) (d : nat) : path_program path :=
  let ps := long_leaves p data in
  let* outs := each (ask_path id) ps in Done (long_path (fun q => fit 32 (nth [::] outs (index q ps))) p data d).
Definition ask_name (n : name) : path_program bytes :=
  let* root := find_long_path n.1 [::] (encode (cfg n.1) ++ setup n.1) INIT in
  let* p := (if ad_of n.2 is Some A then find_long_path n.1 root A AD else Done root) in
  ask_path n.1 (p ++ frames (ending n.2)).
Definition by_paths (adv : name_adversary) : path_adversary := reduce adv (either (fun x => ask (inl x)) ask_name).

Section Run.
Variables (o : pi_query + node -> bytes) (G : node -> half).
Hypothesis answers : forall x, fit 32 (o (inr x)) = G x.

Lemma run_find_long_path id p data d : run (find_long_path id p data d) o = long_path (outputs G id) p data d.
Proof.
rewrite run_bind run_each; apply: eq_long_path => q leaf.
by rewrite (nth_map q) ?index_mem // nth_index //; apply: answers.
Qed.
Lemma asked_find_long_path id p data d :
  asked (find_long_path id p data d) o = map inr (map (node_at id) (long_leaves p data)).
Proof. by rewrite asked_bind asked_each cats0; elim: (long_leaves p data) => //= q ps ->. Qed.

Lemma run_ask_name n : run (ask_name n) o = o (inr (name_node G n)).
Proof.
rewrite /ask_name run_bind run_find_long_path run_bind /name_node path_ofE.
by case: (ad_of n.2) => [A|]; rewrite ?run_find_long_path.
Qed.
Lemma asked_ask_name n : asked (ask_name n) o = map inr (nodes_for G n).
Proof.
rewrite /ask_name asked_bind asked_find_long_path run_find_long_path asked_bind.
rewrite /nodes_for /name_node /leaf_nodes path_ofE leaves_ofE -cats1 !map_cat -catA.
by case: (ad_of n.2) => [A|]; rewrite ?asked_find_long_path ?run_find_long_path.
Qed.

Lemma asked_by_paths adv : exists o',
  lefts (asked (by_paths adv) o) = lefts (asked adv o') /\
  rights (asked (by_paths adv) o) = flatten (map (nodes_for G) (rights (asked adv o'))).
Proof.
rewrite asked_reduce; set o' := (fun x => run _ o); exists o'.
elim: (asked adv o') => // -[x|n] xs [l r]; rewrite map_cons [flatten _]/= -/(flatten _).
  by rewrite /= -l -r.
rewrite lefts_cat rights_cat l r asked_ask_name [rights (_ :: _)]/= map_cons.
by split; [|congr cat]; elim: (nodes_for G n) => //= y ys ->.
Qed.
End Run.

Lemma run_by_paths adv pis (G : node -> half) :
  run (by_paths adv) (either (pi_answer pis) (fun x => tval (G x))) = run adv (name_oracle pis (hash_by G)).
Proof.
rewrite run_reduce; apply: eq_run => -[//|n].
by rewrite [LHS](@run_ask_name _ G) // => x; apply: fit_id.
Qed.
