(** Step 1: F on names is as good as a random function.
    An adversary on names is one on paths (NameProgram.v) with at most sigma nodes (NodeCount.v), so T6 puts a random
    table in the place of F on paths. Then fix a transcript, and draw the entries of the leaves first. They
    fix the paths of the names, which are not leaves, and are distinct unless two leaves collide (T2,
    LeafCollisions.v). So the answers are then independent and uniform, and the H-coefficient method ends the proof. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Framing Paths Layers.
From Flex Require Import NameProgram NodeCount LeafCollisions.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

(** Unless two leaves collide, distinct names have distinct nodes. *)
Lemma name_node_inj G ns : all (fun n : name => valid (cfg n.1)) ns -> ~~ leaves_collide G ns ->
  {in ns &, injective (name_node G)}.
Proof.
move=> /allP ok calm [[i c s] x] [[i' c' s'] x'] there there' /pair_equal_spec[[same_user same_pi]].
have same : node_at (Subkey i' c' s') = node_at (Subkey i c s) by rewrite /node_at /= same_user same_pi.
have listed n p : n \in ns -> p \in leaves_of (outputs G n.1) (cfg n.1) (setup n.1) n.2 ->
    node_at n.1 p \in map (leaf_node G) (all_leaves ns).
  by move=> asked leaf; apply/mem_all_leaves; exists n; last exact: map_f.
move: (listed _ ^~ there) (listed _ ^~ there'); rewrite /outputs ![(_, _).1]/= ![(_, _).2]/= same => mine mine'.
case/(path_of_inj (ok _ there) (ok _ there')) => [[-> -> ->]|]; first by rewrite same_user.
case=> p [p' [/mine/mapP[a in_a at_a] /mine'/mapP[b in_b at_b] ne hit]]; case/negP: calm.
apply/hasP; exists a => //; apply/hasP; exists b => //; rewrite -at_a -at_b /collide hit eqxx andbT.
by apply/eqP => -[].
Qed.

Local Open Scope ring_scope.

(** Any answers to some names are nearly as likely from a table on nodes as from a table on names. *)
Lemma answers_likely (dom : seq node) ns (v : name -> half) :
  all (fun n : name => valid (cfg n.1)) ns -> (forall G n, n \in ns -> {subset nodes_for G n <= dom}) ->
  (1 - (weight ns * weight ns)%N /2^ 256) * \prod_(n <- undup ns) Pr (fun y : half => y == v n)
  <= Pr (fun f : table dom half => all (fun n => hash_by (lookup f) n == v n) ns).
Proof.
move=> ok enough; set ideal := \prod_(n <- _) _.
have leaf_in G n : n \in ns -> {subset leaf_nodes G n <= dom}.
  by move=> there x leaf; apply: (enough G n there); rewrite mem_rcons inE leaf orbT.
have name_in G n : n \in ns -> name_node G n \in dom by move/(enough G); apply; rewrite mem_rcons mem_head.
pose not_leaf (j : 'I_(size dom).+1) := last_domain (nth (0%N, false, [::]) dom j).2 != LEAF.
have not_leafE x : x \in dom -> not_leaf (slot dom x) = (last_domain x.2 != LEAF).
  by move=> there; rewrite /not_leaf inordK ?ltnS ?index_size // nth_index.
have staged (f g : table dom half) n : n \in ns ->
    hash_by (lookup (splice not_leaf f g)) n = lookup g (name_node (lookup f) n).
  move=> there; rewrite /hash_by -(@eq_name_node (lookup f)) => [|x leaf].
    by rewrite {1}/lookup spliceE not_leafE ?name_in // path_of_domain.
  rewrite {2}/lookup spliceE not_leafE ?(leaf_in _ _ there _ leaf) //.
  by case/mapP: leaf => p /leaves_of_domain domain ->; rewrite [X in X != _]domain.
apply: (@le_trans _ _ (Pr (fun f : table dom half => ~~ leaves_collide (lookup f) ns) * ideal)).
  apply: ler_wpmul2r; first by apply: prodr_ge0 => n _; apply: Pr_ge0.
  by rewrite (Pr_not [ffun=> blank 32]) ler_add2l ler_opp2; apply: Pr_leaves_collide.
rewrite -mean_mulr [X in _ <= X](mean_splice not_leaf); apply: mean_le => f.
case: (boolP (leaves_collide _ _)) => calm; first by rewrite mul0r; apply: Pr_ge0.
rewrite mul1r /ideal -(@Pr_entries _ _ (blank 32) _ _ (fun n => slot dom (name_node (lookup f) n))).
  by apply: Pr_le => g /allP right; apply/allP => n there; rewrite staged // right ?mem_undup.
rewrite map_inj_in_uniq ?undup_uniq // => n n'; rewrite !mem_undup => there there' /slot_inj same.
by apply: (name_node_inj ok calm) => //; apply: same; apply: name_in.
Qed.

Lemma agree_names pis (hash hash' : name -> half) xs :
  agree (name_oracle pis hash) (name_oracle pis hash') xs = all (fun n => hash n == hash' n) (rights xs).
Proof. by elim: xs => // -[x|n] xs /= ->; rewrite ?eqxx. Qed.

Section Step.
Variables (u p sigma : nat) (names : seq name) (adv : name_adversary) (dom : seq node).
Hypothesis within : name_limits u p sigma names adv.
Hypothesis enough : forall G ns n,
  (weight ns <= sigma)%N -> n \in ns -> (user n.1 < u)%N -> {subset nodes_for G n <= dom}.

Lemma by_paths_limits : path_limits u p sigma dom (by_paths adv).
Proof.
move=> o; have [o' [l r]] := @asked_by_paths o _ (frefl _) adv; rewrite /= l r.
have [few light /allP ok] := within o'; split=> //; first exact: leq_trans (size_tree _ _) light.
apply/allP => x /flatten_mapP[n there asked]; have /and3P[_ lt _] := ok n there.
by have [-> flags] := nodes_for_shape asked; rewrite (enough light there lt asked) lt.
Qed.

Lemma tables_close pis :
  `| Pr (fun f : table dom half => run adv (name_oracle pis (hash_by (lookup f))))
   - Pr (fun g : table names half => run adv (name_oracle pis (fun n => g (slot names n)))) |
  <= (sigma * sigma)%N /2^ 256.
Proof.
apply: (coefficients [ffun=> blank 32] [ffun=> blank 32]) (over_ge0 _ _) _ => v; cbv zeta; set xs := asked _ _.
have [_] := within (name_oracle pis (fun n => v (slot names n))); rewrite -/xs => light /allP ok.
under eq_Pr do rewrite agree_names -(eq_all_r (mem_undup _)).
under [X in _ <= X]eq_Pr do rewrite agree_names.
rewrite (@Pr_entries _ _ (blank 32) _ _ (slot names) (fun n y => y == v (slot names n))); last first.
  rewrite map_inj_in_uniq ?undup_uniq // => n n'; rewrite !mem_undup => /ok/andP[there _] /ok/andP[there' _].
  exact: slot_inj.
apply: le_trans (answers_likely _ _ _).
- apply: ler_wpmul2r; first by apply: prodr_ge0 => n _; apply: Pr_ge0.
  by rewrite ler_add2l ler_opp2 over_le ?leq_mul.
- by apply/allP => n /ok/and3P[].
- by move=> G n there; have /and3P[_ lt _] := ok n there; apply: enough light there lt.
Qed.
End Step.

Theorem names_from_paths : T6 -> names_step.
Proof.
move=> prf u k p sigma names adv size_k within; have [dom enough] := enough_nodes u sigma.
pose between := Pr (fun w : perms * table dom half => run adv (name_oracle w.1 (hash_by (lookup w.2)))).
apply: le_trans (ler_dist_add between _ _) (ler_add _ _); last first.
  rewrite /between !Pr_pair; apply: mean_close (over_ge0 _ _) _ => pis.
  exact: (tables_close within enough).
apply: le_trans (prf _ _ _ _ _ _ size_k (by_paths_limits within enough)).
rewrite le_eqVlt; apply/orP; left; apply/eqP; congr `|_ - _|; apply: eq_Pr => w; rewrite run_by_paths //.
by apply: eq_run => -[//|n]; congr tval; apply: F_follows_path.
Qed.
