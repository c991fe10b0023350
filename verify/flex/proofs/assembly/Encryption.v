(** T8 and T9: the chain of worlds, with the modes over ideal parts as its middle link. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Probability Adversaries Layers Coins Chain.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Theorem authenticated_encryption :
  names_step -> masks_step -> switch_step -> programs_step -> modes_step -> T8_and_T9.
Proof.
move=> names_hold masks_hold switch_holds [serve [real modes calls]] modes_hold target l k s adv keylen allowed within.
have not_robust c : target c -> ~~ robust c by case/allowed/andP; rewrite /robust; case: (mode_of c) => // /orP[] /eqP.
have targets c : target c -> ~~ robust c && (s <= stretch c) by move=> tc; rewrite not_robust ?(andP (allowed _ tc)).2.
have := ideal_is_mixture within; have {modes_hold} := modes_hold target l s _ _ adv _ _ _ targets within.
case: l within => u p sigma v q d within modes_hold mixture.
apply: (@whole_chain names_hold masks_hold switch_holds target (well_formed u) shown u k p sigma _ serve keylen
          _ _ _ (calls u) _ adv (ideal_run target adv) _ _ mixture (over_ge0 _ _)).
- by move=> r /andP[].
- by [].
- by move=> pis ks r; apply: real (andP keylen).1.
- by move=> oracle r /(calls u oracle)[_ _ _ _ apart] /not_robust/apart.
- by move=> oracle; have [[]] := within oracle.
move=> names tweaks other bounded covered; have := modes_hold _ _ other bounded covered.
congr (`|_ - _| <= _)%R; apply: eq_Pr => w; apply: eq_run => -[x|r] //=.
by case: ifP => // /not_robust/modes; rewrite /over_parts => ->.
Qed.

Lemma fewer_modes (modes modes' : pred mode) : subpred modes modes' -> ae_secure modes' -> ae_secure modes.
Proof. by move=> sub secure target l k s adv keylen targets; apply: secure => // c /targets/andP[/sub -> ->]. Qed.
