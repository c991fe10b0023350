(** The chance that random permutations map given points to given points. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Security Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Family.
Variables J T : finType.
Notation family := {ffun J -> {perm T}}.
(** (j, x, y): permutation j maps x to y. *)
Notation edge := (J * T * T)%type.
Implicit Types (pis : family) (es : seq edge).

Definition holds es pis := all (fun e : edge => pis e.1.1 e.1.2 == e.2) es.
Definition inputs es j := [seq e.1.2 | e : edge <- es & e.1.1 == j].
Definition outputs es j := [seq e.2 | e : edge <- es & e.1.1 == j].

Lemma inputsP es j x : reflect (exists y, (j, x, y) \in es) (x \in inputs es j).
Proof.
apply: (iffP mapP) => [[[[i a] y]]|[y ?]]; last by exists (j, x, y); rewrite // mem_filter eqxx.
by rewrite mem_filter /= => /andP[/eqP -> ?] ->; exists y.
Qed.
Lemma outputsP es j y : reflect (exists x, (j, x, y) \in es) (y \in outputs es j).
Proof.
apply: (iffP mapP) => [[[[i x] b]]|[x ?]]; last by exists (j, x, y); rewrite // mem_filter eqxx.
by rewrite mem_filter /= => /andP[/eqP -> ?] ->; exists x.
Qed.
Lemma size_outputs es j : (size (outputs es j) <= size es)%N.
Proof. by rewrite size_map size_filter count_size. Qed.

(** A new input goes to every free output alike. *)
Lemma Pr_alike es j x y y' : y \notin outputs es j -> y' \notin outputs es j ->
  Pr (holds ((j, x, y) :: es)) = Pr (holds ((j, x, y') :: es)).
Proof.
move=> free free'; pose h pis : family := [ffun i => if i == j then pis i * tperm y y' else pis i]%g.
have hK : involutive h.
  by move=> pis; apply/ffunP => i; rewrite !ffunE; case: (i == j); rewrite // -mulgA tperm2 mulg1.
rewrite /Pr -(mean_inj _ (inv_inj hK)); apply: eq_Pr => pis; rewrite /holds /=; congr andb.
  by rewrite ffunE eqxx permM (canF_eq (tpermK y y')) tpermL.
apply: eq_in_all => -[[i a] b] e /=; rewrite ffunE; case: (i =P j) e => // -> e.
have used : b \in outputs es j by apply/outputsP; exists a.
rewrite permM (canF_eq (tpermK y y')) tpermD //.
  by apply: contraNneq free => ->.
by apply: contraNneq free' => ->.
Qed.

Lemma Pr_taken es j x y : x \notin inputs es j -> y \in outputs es j -> Pr (holds ((j, x, y) :: es)) = 0.
Proof.
move=> new /outputsP[a e]; apply: Pr_false => pis; apply: contra new => /andP[/eqP/= to /allP/(_ _ e)/eqP/=].
by rewrite -to => /perm_inj <-; apply/inputsP; exists y.
Qed.

Lemma Pr_by_output es j x (S : pred T) :
  Pr (fun pis => S (pis j x) && holds es pis) = \sum_(y | S y) Pr (holds ((j, x, y) :: es)).
Proof.
rewrite -big_filter -mean_sum; apply: eq_mean => pis; rewrite big_filter big_mkcond (bigD1 (pis j x)) //=.
rewrite eqxx big1 ?addr0 => [|y]; first by case: (S _).
by rewrite eq_sym => /negbTE ->; rewrite if_same.
Qed.

Theorem Pr_extend es j x y : x \notin inputs es j -> y \notin outputs es j ->
  Pr (holds es) = (#|T| - size (undup (outputs es j)))%:R * Pr (holds ((j, x, y) :: es)).
Proof.
move=> new free; rewrite [LHS](Pr_by_output es j x predT) (bigID (mem (outputs es j))) /=.
rewrite big1 ?add0r => [|b]; last exact: Pr_taken.
rewrite (eq_bigr (fun=> Pr (holds ((j, x, y) :: es)))) => [|b fb]; last exact: Pr_alike.
rewrite sumr_const mulr_natl -(cardC (mem (outputs es j))) -(card_uniqP (undup_uniq _)).
by rewrite (eq_card (mem_undup _)) addKn.
Qed.

(** Given es, a new input goes into S with a chance of at most |S| / (|T| - |es|). *)
Theorem Pr_forward es j x (S : pred T) : x \notin inputs es j ->
  (#|T| - size es)%:R * Pr (fun pis => S (pis j x) && holds es pis) <= #|S|%:R * Pr (holds es).
Proof.
move=> new; rewrite Pr_by_output mulr_sumr [X in _ <= X]mulr_natl -sumr_const; apply: ler_sum => y _.
case: (boolP (y \in outputs es j)) => free; first by rewrite Pr_taken // mulr0 Pr_ge0.
rewrite (Pr_extend new free) ler_wpmul2r ?Pr_ge0 // ler_nat leq_sub2l //.
exact: leq_trans (size_undup _) (size_outputs _ _).
Qed.

(** New edges, with inputs and outputs all their own, each cost at most a factor of |T|. *)
Theorem Pr_more_edges new es :
  uniq [seq e.1 | e : edge <- new] -> uniq [seq (e.1.1, e.2) | e : edge <- new] ->
  (forall e : edge, e \in new -> e.1.2 \notin inputs es e.1.1 /\ e.2 \notin outputs es e.1.1) ->
  Pr (holds es) <= (#|T| ^ size new)%:R * Pr (holds (new ++ es)).
Proof.
elim: new => [|[[j x] y] new IH]; first by rewrite mul1r.
rewrite !map_cons !cons_uniq => /andP[nx ux] /andP[ny uy] apart.
rewrite (le_trans (IH ux uy _)) // => [e ?|]; first by apply: apart; rewrite inE orbC; apply/orP; left.
have [/= ox oy] := apart _ (mem_head _ _).
rewrite expnSr natrM -mulrA ler_wpmul2l ?ler0n // (@Pr_extend (new ++ es) j x y).
- by rewrite ler_wpmul2r ?Pr_ge0 // ler_nat leq_subr.
- apply/inputsP => -[b]; rewrite mem_cat => /orP[e|e]; first by case/mapP: nx; exists (j, x, b).
  by case/inputsP: ox; exists b.
apply/outputsP => -[a]; rewrite mem_cat => /orP[e|e]; first by case/mapP: ny; exists (j, a, y).
by case/outputsP: oy; exists a.
Qed.
End Family.

Theorem Pr_backward (J T : finType) (es : seq (J * T * T)) j y (S : pred T) : y \notin outputs es j ->
  (#|T| - size es)%:R * Pr (fun pis : {ffun J -> {perm T}} => S ((pis j)^-1%g y) && holds es pis)
  <= #|S|%:R * Pr (holds es).
Proof.
pose flipped := [seq (e.1.1, e.2, e.1.2) | e <- es].
pose h (pis : {ffun J -> {perm T}}) : {ffun J -> {perm T}} := [ffun i => (pis i)^-1%g].
have /inv_inj inj : involutive h by move=> pis; apply/ffunP => i; rewrite !ffunE invgK.
have same pis : holds es (h pis) = holds flipped pis.
  by rewrite /holds all_map; apply: eq_all => e; rewrite /= ffunE (canF_eq (permKV _)) eq_sym.
move=> free; have /(Pr_forward S) : y \notin inputs flipped j by rewrite /inputs filter_map -map_comp.
rewrite size_map; congr (_ * _ <= _ * _); rewrite /Pr -[RHS](mean_inj _ inj); apply: eq_Pr => pis.
  by rewrite same ffunE invgK.
by rewrite same.
Qed.
