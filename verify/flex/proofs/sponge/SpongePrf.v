(** T6: F is a pseudorandom function of (user, permutation, path), by the H-coefficient method.

    Fix a transcript: edges es of the permutations, and outputs at some nodes, which span a tree V.
    Draw the keys, and a uniform out and chain for each node of V. The keys and chains are fresh but for
    [prf_bound], whatever the outs. Then the permutations hold the edges of V with a chance of at least
    2^(-512 |V|), given es. Given permutations and keys, only the assignment that they compute can hold,
    and it is drawn with a chance of 2^(-512 |V|). So F gives the outputs nearly as often as the outs do. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Permutations FreshValues SpongeEdges.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Notation entries dom w := (fun x => w (slot dom x)).

Definition shows (R : seq node) (g f : node -> half) := all (fun x => f x == g x) R.

Lemma Pr_shows (dom R : seq node) g : {subset R <= dom} ->
  Pr (fun w : table dom half => shows R g (entries dom w)) = (#|{: half}| ^ size (undup R))%:R^-1.
Proof.
move=> sub; under eq_Pr => w do rewrite /shows -(eq_all_r (mem_undup R)).
rewrite (Pr_entries (blank 32) (fun x t => t == g x)); last first.
  by rewrite map_inj_in_uniq ?undup_uniq // => x y; rewrite !mem_undup => /sub dx /sub; apply: slot_inj.
under eq_bigr do rewrite Pr_point div1r.
by rewrite prodfV -natr_prod big_const_seq count_predT iter_muln_1.
Qed.

Lemma Pr_both (T U : finType) (a : T -> bool) (b : U -> bool) : Pr (fun w => a w.1 && b w.2) = Pr a * Pr b.
Proof. by rewrite Pr_pair -mean_mulr; apply: eq_mean => t; apply: (Pr_const_and (a t)). Qed.

Section Transcript.
Variables (u k : nat) (V R : seq node) (es : seq edge) (g : node -> half).
Hypotheses (short_keys : (k <= 32)%N) (is_tree : tree u V) (inside : {subset R <= V}).

Let good_keys (ks : keys u k) := fresh (seen_blocks es) (fun i => (key_step (key_of ks i)).1) (iota 0 u).
Let good_chains (cs : table V half) := fresh (seen_classes es) (fun x => class (cs (slot V x))) V.
Let edges (ks : keys u k) (a : table V half * table V half) :=
  tree_edges V (key_of ks) (entries V a.1) (entries V a.2).
Let real (pis : perms) (ks : keys u k) (x : node) := out (state_at pis (key_of ks) x).
Let assignments : Q := (#|{: block}| ^ size V)%:R.

Lemma Pr_good p sigma : (size es <= p)%N -> (size V <= sigma)%N ->
  1 - prf_bound u k p sigma <= Pr good_keys * Pr good_chains.
Proof.
have [distinct _ _] := is_tree; move=> few small.
rewrite -Pr_both ler_subl_addr -ler_subl_addl -(Pr_not ([ffun=> blank k], [ffun=> blank 32])).
under eq_Pr do rewrite negb_and.
apply: le_trans (Pr_or _ _) (ler_add _ _); [rewrite Pr_pair_r | rewrite Pr_pair];
  apply: mean_le_const (over_ge0 _ _) _ => w.
  apply: le_trans (Pr_not_fresh _ (iota_uniq 0 u) (fun z => Pr_key_block z short_keys)) (over_le _ (leqnn _)).
  by rewrite size_iota size_map leq_mul // leq_add // leq_pred.
apply: le_trans (Pr_not_fresh _ distinct Pr_class) (over_le _ (leqnn _)).
case: (size V) small => // n small; rewrite leq_mul // [size _]/= size_cat !size_map addnS -addSn leq_add //.
by rewrite addnn -mul2n leq_mul.
Qed.

(** Only one assignment holds, and it has the outputs of F. *)
Lemma one_assignment pis ks :
  assignments * Pr (fun a : table V half * table V half => shows R g (entries V a.1) && holds (edges ks a) pis)
  <= (shows R g (real pis ks))%:R.
Proof.
have [distinct _ _] := is_tree; pose real_chain x := chain (state_at pis (key_of ks) x).
apply: le_trans (ler_wpmul2l (ler0n _ _) (Pr_le (b := fun a : table V half * table V half =>
  [&& shows R g (real pis ks), shows V (real pis ks) (entries V a.1) & shows V real_chain (entries V a.2)]) _)) _.
  move=> a /andP[/allP seen /(edges_give_states is_tree) states].
  have {}states := states (fun i => leq_trans (eq_leq (size_tuple _)) short_keys).
  apply/and3P; split; apply/allP => x; [move=> /[dup] /seen + /inside | |]; rewrite /real /real_chain.
  - by move=> + /states ->.
  - by move/states ->.
  - by move/states ->.
rewrite Pr_const_and (Pr_both (fun w : table V half => shows V _ (entries V w))
  (fun w : table V half => shows V _ (entries V w))) !Pr_shows // undup_id // -invfM -natrM -expnMn.
rewrite (_ : #|{: half}| * #|{: half}| = #|{: block}|)%N; last by rewrite !card_tuple -expnD.
by rewrite mulrCA divff ?mulr1 // natrX expf_neq0 // gt_eqF // (card_gt0Q (blank 64)).
Qed.

Lemma real_transcript :
  Pr good_keys * Pr good_chains * (Pr (holds es) * Pr (fun w : table V half => shows R g (entries V w)))
  <= Pr (fun w : perms * keys u k => holds es w.1 && shows R g (real w.1 w.2)).
Proof.
rewrite Pr_pair_r -mulrA -mean_mulr; apply: mean_le => ks.
apply: (@le_trans _ _ (mean (fun a : table V half * table V half => mean (fun pis : perms =>
  (holds es pis)%:R * (assignments * (shows R g (entries V a.1) && holds (edges ks a) pis)%:R))))); last first.
  rewrite mean_swap; apply: mean_le => pis; rewrite !mean_mull -mulnb natrM.
  exact: (ler_wpmul2l (ler0n _ _) (one_assignment pis ks)).
rewrite (mulrC (Pr good_chains)) -mulrA -Pr_both -!mean_mull; apply: mean_le => a.
apply: (@le_trans _ _ ((shows R g (entries V a.1))%:R * (assignments * Pr (holds (edges ks a ++ es))))).
  have positive := mulr_ge0 (ler0n _ (#|{: block}| ^ size V)) (Pr_ge0 (holds (edges ks a ++ es))).
  case: (shows _ _ _); last by rewrite !mulr0 mul0r.
  case gk: (good_keys ks); last by rewrite mul0r mul1r.
  case gc: (good_chains a.2); last by rewrite !mulr0 mul1r.
  by rewrite !mul1r mulr1; apply: (Pr_tree_edges _ is_tree gk gc).
rewrite -!mean_mull; apply: mean_le => pis; rewrite /holds all_cat -!mulnb !natrM.
by rewrite [X in _ <= X]mulrC -!mulrA mulrCA.
Qed.
End Transcript.

(** * From an adversary to its transcript *)

Definition span (R : seq node) := undup (flatten (map nodes_to R)).

Lemma spanP R (x : node) : reflect (exists q, (x.1, x.2 ++ q) \in R) (x \in span R).
Proof.
rewrite mem_undup; apply: (iffP flatten_mapP) => [[[root p] Rp /mapP[n _ ->]]|[q Rq]].
  by exists (drop n p); rewrite cat_take_drop.
exists (x.1, x.2 ++ q) => //; apply/mapP; exists (size x.2); last by rewrite take_size_cat //; case: (x).
by rewrite mem_iota ltnS size_cat leq_addr.
Qed.

Lemma span_tree u R : (forall x, x \in R -> (x.1.1 < u) && all (fun step => step.2 < 16) x.2)%N -> tree u (span R).
Proof.
move=> ok; split=> [|x /spanP[q /ok/andP[]] //|root p step /spanP[q]]; first exact: undup_uniq.
rewrite /= cat_rcons => Rq; split; first by apply/spanP; exists (step :: q).
by case/andP: (ok _ Rq) => _; rewrite all_cat => /and3P[].
Qed.

Definition edge_of (pis : perms) (x : pi_query) : edge :=
  if x.1.2 then (x.1.1, (pis x.1.1)^-1%g x.2, x.2) else (x.1.1, x.2, pis x.1.1 x.2).

Lemma agree_sponge pis pis' (f g : node -> half) xs :
  agree (either (pi_answer pis) (fun x => tval (f x))) (either (pi_answer pis') (fun x => tval (g x))) xs
  = holds (map (edge_of pis') (lefts xs)) pis && shows (rights xs) g f.
Proof.
rewrite /agree all_sides /holds all_map; congr andb; apply: eq_all => -[[j []] x] //.
by rewrite /= /pi_answer /= val_eqE (canF_eq (permKV _)) eq_sym.
Qed.

Theorem sponge_prf : T6.
Proof.
move=> u k p sigma dom adv /andP[_ short_keys] limits.
apply: (@coefficients _ _ _ _ ([ffun=> 1%g], [ffun=> blank k]) ([ffun=> 1%g], [ffun=> blank 32])
  (fun w : perms * keys u k => either (pi_answer w.1) _) (fun w : perms * table dom half => either (pi_answer w.1) _)).
  by rewrite addr_ge0 ?over_ge0.
move=> v; have [] := limits (either (pi_answer v.1) (fun x => tval (v.2 (slot dom x)))).
cbv zeta; move: (asked adv _) => xs; set R := rights xs => few small /allP ok.
have is_tree : tree u (span R) by apply: span_tree => x /ok/andP[].
have inside : {subset R <= span R} by move=> [root q] Rx; apply/spanP; exists [::]; rewrite cats0.
under eq_Pr do rewrite agree_sponge.
under [X in _ <= X]eq_Pr do rewrite agree_sponge.
apply: le_trans (real_transcript _ _ short_keys is_tree inside).
rewrite (Pr_both (holds _) (fun w : table dom half => shows R _ (entries dom w))) !Pr_shows // => [|x /ok/andP[] //].
apply: ler_wpmul2r; first by rewrite mulr_ge0 ?Pr_ge0 // invr_ge0 ler0n.
by apply: Pr_good; rewrite ?size_map.
Qed.
