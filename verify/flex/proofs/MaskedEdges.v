(** Edges of many independent permutations, moved by masks into a few shared ones.

    If the moved edges of different tweaks meet neither each other nor the edges that are there already,
    they are at least as likely in the shared permutations. Add them one at a time: a new edge has chance
    1 / (free outputs), and the shared permutation has no more free outputs than the tweak has. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Security Probability Permutations.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Edges.
Variables J T : finType.
Implicit Types (es : seq (J * T * T)) (e : J * T * T).

Definition meet e e' := (e.1.2 == e'.1.2) || (e.2 == e'.2).

Lemma Pr_repeated e es : e \in es -> Pr (holds (e :: es)) = Pr (holds es).
Proof. by move=> old; apply: eq_Pr => pis; apply/andb_idl => /allP; apply. Qed.

Lemma Pr_holds_gt0 es pis : holds es pis -> 0 < Pr (holds es).
Proof.
move=> yes; rewrite Pr_card divr_gt0 ?(card_gt0Q pis) // ltr0n.
by apply/card_gt0P; exists pis.
Qed.

(** Two edges of one permutation that meet are the same. *)
Lemma meet_same es pis e e' : holds es pis -> e \in es -> e' \in es -> e.1.1 = e'.1.1 -> meet e e' -> e = e'.
Proof.
case: e e' => [[j x] y] [[j' x'] y'] /allP yes /yes/eqP/= <- /yes/eqP/= <- <-.
by rewrite /meet /= (inj_eq perm_inj) orbb => /eqP ->.
Qed.

Lemma Pr_unmet es e : (forall e', e' \in es -> e.1.1 = e'.1.1 -> ~~ meet e e') ->
  Pr (holds es) = (#|T| - size (undup (outputs es e.1.1)))%:R * Pr (holds (e :: es)).
Proof.
case: e => [[j x] y] unmet; apply: Pr_extend; [apply/inputsP | apply/outputsP].
all: by case=> z /unmet/(_ erefl); rewrite /meet eqxx ?orbT.
Qed.
End Edges.

Section Masked.
Variables (J K T : finType) (side : K -> J) (shift : K -> T -> T) (given : seq (J * T * T)).
Hypothesis shift_inj : forall k, injective (shift k).
Implicit Types (es : seq (K * T * T)) (e : K * T * T).

Definition masked e := (side e.1.1, shift e.1.1 e.1.2, shift e.1.1 e.2).
Fixpoint bad_masks es :=
  if es is e :: es then
    [|| has (fun e' => (e.1.1 != e'.1.1) && meet (masked e) (masked e')) es, has (meet (masked e)) given | bad_masks es]
  else false.

Lemma masked_outputs es k :
  (size (undup (outputs es k)) <= size (undup (outputs (map masked es ++ given) (side k))))%N.
Proof.
rewrite -(size_map (shift k)) uniq_leq_size // ?(map_inj_uniq (@shift_inj k)) ?undup_uniq // => z /mapP[y].
rewrite !mem_undup => /outputsP[x old] ->; apply/outputsP; exists (shift k x).
by rewrite mem_cat (map_f masked old).
Qed.

Theorem Pr_masked es Es : holds es Es -> ~~ bad_masks es ->
  Pr (holds given) * Pr (holds es) <= Pr (holds (map masked es ++ given)).
Proof.
elim: es => [|e es IH] yes; first by rewrite (@Pr_true _ Es (holds [::])) ?mulr1.
have /andP[_ yes'] := yes; case/norP=> /hasPn others /norP[/hasPn outside /(IH yes') {}IH].
rewrite map_cons cat_cons; have [old|new] := boolP (e \in es).
  by rewrite !Pr_repeated // mem_cat map_f.
have unmet e' : e' \in es -> e.1.1 = e'.1.1 -> ~~ meet e e'.
  move=> old same; apply: contra new => met.
  by rewrite (meet_same yes (mem_head _ _) _ same met) // inE old orbT.
have masked_unmet m : m \in map masked es ++ given -> (masked e).1.1 = m.1.1 -> ~~ meet (masked e) m.
  rewrite mem_cat => /orP[/mapP[e' old ->] _|/outside //]; have := others _ old.
  by case: eqP => // same _; rewrite /meet /= -same !(inj_eq (@shift_inj _)); apply: unmet.
move: IH (Pr_holds_gt0 yes'); rewrite (Pr_unmet unmet) (Pr_unmet masked_unmet) mulrCA => IH.
rewrite pmulr_lgt0 ?(Pr_holds_gt0 yes) // => free; rewrite -(ler_pmul2l free) (le_trans IH) //.
by rewrite ler_wpmul2r ?Pr_ge0 // ler_nat leq_sub2l // masked_outputs.
Qed.
End Masked.
