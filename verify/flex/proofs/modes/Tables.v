(** Random tables over a list of points: drawing one in two layers, the union bound over pairs, and the chance
    that distinct entries give the tags of the sealings while no entry gives the tag of an opening. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Flex Require Import Bytes Security Strings Probability Stages.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Section Layers.
Variables (I : eqType) (dom : seq I) (T : finType).
Implicit Types f g : table dom T.

Definition look f (i : I) : T := f (slot dom i).
(** The entries of f at the points in P, and those of g at the other points of dom. *)
Definition layered (P : pred I) f g : table dom T :=
  splice (fun j => has (fun i => ~~ P i && (slot dom i == j)) dom) f g.

Lemma look_first (P : pred I) f g i : P i -> look (layered P f g) i = look f i.
Proof.
move=> yes; rewrite /look spliceE; case: hasP => // -[j known /andP[no]].
by rewrite slot_eq // => /eqP e; rewrite e yes in no.
Qed.
Lemma look_second (P : pred I) f g i : i \in dom -> ~~ P i -> look (layered P f g) i = look g i.
Proof. by move=> known no; rewrite /look spliceE; case: hasP => // -[]; exists i; rewrite // no eqxx. Qed.

Lemma slots_uniq l : {subset l <= dom} -> uniq l -> uniq (map (slot dom) l).
Proof. by move=> sub; rewrite map_inj_in_uniq // => i j /sub ? /sub; apply: slot_inj. Qed.
Lemma slots_perm l l' : {subset l <= dom} -> uniq l -> {subset l' <= dom} -> uniq l' ->
  perm_eq (map (slot dom) l) (map (slot dom) l') -> perm_eq l l'.
Proof.
have within a b : {subset a <= dom} -> map (slot dom) a =i map (slot dom) b -> {subset a <= b}.
  move=> sub same i ai; have := map_f (slot dom) ai; rewrite same => /mapP[j bj /eqP].
  by rewrite slot_eq ?sub // => /eqP ->.
move=> sub once sub' once' /perm_mem same; apply: uniq_perm => // i.
by apply/idP/idP; apply: within.
Qed.
End Layers.
Arguments look {I} dom {T}.
Arguments layered {I} dom {T}.

Local Open Scope ring_scope.

(** Two of three tables are drawn in two layers each; the second layer of the first comes last. *)
Lemma Pr_layers (I I' : eqType) (dom : seq I) (dom' : seq I') (T U T' : finType) P P'
    (a : table dom T * (U * table dom' T') -> bool) :
  Pr a = mean (fun f => mean (fun f' => mean (fun t => mean (fun g' =>
           Pr (fun g => a (layered dom P f g, (t, layered dom' P' f' g'))))))).
Proof.
rewrite Pr_pair; apply: etrans (mean_splice _ _) (eq_mean _) => f.
rewrite [LHS]mean_swap mean_pair mean_swap; apply: etrans (mean_splice _ _) (eq_mean _) => f'.
exact: mean_swap.
Qed.

(** The union bound over the pairs of at most n items. *)
Lemma Pr_avoid_pairs (T : finType) (I : eqType) (r : seq I) n c (given : T -> bool) (bad : T -> rel I) :
  (size r <= n)%N -> (forall x y, x \in r -> y \in r -> Pr (fun t => bad t x y && given t) <= c /2^ 256 * Pr given) ->
  (1 - (n * n * c)%N /2^ 256) * Pr given <= Pr (fun t => given t && allrel (fun x y => ~~ bad t x y) r r).
Proof.
move=> few rare; have /Pr_avoid : forall p, p \in [seq (x, y) | x <- r, y <- r] ->
    Pr (fun t => bad t p.1 p.2 && given t) <= c /2^ 256 * Pr given by move=> _ /allpairsP[p [? ? ->]]; apply: rare.
rewrite size_allpairs -overM => likely; apply: le_trans (le_trans likely _).
  by rewrite ler_wpmul2r ?Pr_ge0 // ler_sub // over_le // !leq_mul.
apply: Pr_le => t /andP[-> /hasPn no]; apply/allrelP => x y rx ry.
exact: (no (x, y) (allpairs_f pair rx ry)).
Qed.

Lemma Pr_no_pair (T : finType) (t0 : T) (I : eqType) (r : seq I) n (bad : T -> rel I) :
  (size r <= n)%N -> (forall x y, x \in r -> y \in r -> Pr (fun t => bad t x y) <= 1%N /2^ 256) ->
  (1 - (n * n * 1)%N /2^ 256) * (1%N /2^ 0) <= Pr (fun t => allrel (fun x y => ~~ bad t x y) r r).
Proof.
have sure : Pr (fun _ : T => true) = 1 by apply: (Pr_true t0).
move=> few rare; rewrite [1%N /2^ 0]divr1 -[X in _ * X]sure; apply: (@Pr_avoid_pairs _ _ r n 1 _ bad few) => x y rx ry.
by rewrite sure mulr1; under eq_Pr do rewrite andbT; apply: rare.
Qed.

Section Tags.
Variables (J : finType) (I : eqType) (at_ : I -> J) (n : I -> nat) (z : I -> bytes).
Definition gives (f : {ffun J -> half}) x := take (n x) (f (at_ x)) == z x.

Lemma Pr_tags (sealed opened : seq I) s :
  uniq (map at_ sealed) -> (forall x, x \in sealed -> size (z x) = n x /\ (n x <= 32)%N) ->
  (forall y, y \in opened -> s <= n y <= 32)%N ->
  (forall x y, x \in sealed -> y \in opened -> at_ x = at_ y -> n x = n y /\ z x != z y) ->
  (1 - size opened /2^ (8 * s)) * (1%N /2^ (8 * sumn [seq size (z x) | x <- sealed]))
  <= Pr (fun f => all (gives f) sealed && ~~ has (gives f) opened).
Proof.
move=> once sized long other.
have <- : Pr (fun f => all (gives f) sealed) = 1%N /2^ (8 * sumn [seq size (z x) | x <- sealed]).
  rewrite [LHS](Pr_entries (blank 32) (fun x (t : half) => take (n x) t == z x) once).
  elim: sealed sized {once other} => [|x r IH] sized; first by rewrite big_nil [RHS]divr1.
  have [e le] := sized x (mem_head _ _); rewrite big_cons IH => [|y ry]; last by apply/sized/mem_behead.
  by rewrite Pr_take // over_mul -mulnDr -e.
rewrite -[size opened]muln1 overM; apply: (@Pr_avoid _ _ _ _ (fun y f => gives f y)) => y oy.
case: (boolP (at_ y \in map at_ sealed)) => [/mapP[x sx /esym e]|new].
  rewrite Pr_false => [|f]; first exact: mulr_ge0 (over_ge0 _ _) (Pr_ge0 _).
  have [same differ] := other _ _ sx oy e; apply: contra differ => /andP[/eqP <- /allP/(_ _ sx)/eqP <-].
  by rewrite same e.
rewrite (@Pr_entry _ _ (at_ y) (fun t : half => take (n y) t == z y)) => [|f t].
  have /andP[le le'] := long _ oy; apply: ler_wpmul2r (Pr_ge0 _) _ _ _.
  by rewrite (le_trans (Pr_take_le _ le')) // over_le // leq_mul2l.
by apply: eq_in_all => x sx; rewrite /gives updateE; case: (at_ x =P _) new => // <- /mapP[]; exists x.
Qed.
End Tags.
