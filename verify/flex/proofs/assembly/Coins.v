(** The ideal world of T8 and T9 is a case of [random_run]. No sealing is asked for twice, so Drawn.v applies. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers Domains IdealPaths Drawn.
Set Implicit Arguments.
Unset Strict Implicit.

Notation split_oracle target := (split_by (fun r => target (cfg (under r)))).

Lemma ideal_runE target adv other :
  ideal_run target adv other = random_run (fun r => target (cfg (under r))) answer_length adv other.
Proof.
elim: adv => // -[x|r] next IH /=; first exact: IH.
rewrite /answer_length; case: (target _) => /=; last exact: IH.
by case: (sealing r); [apply: eq_mean => C|]; apply: IH.
Qed.

Lemma all_affordable formed sigma rs : all formed rs -> sumn (map request_cost rs) <= sigma ->
  all (affordable formed sigma) rs.
Proof.
elim: rs => //= r rs IH /andP[ok /IH {}IH] le; rewrite {1}/affordable ok IH ?andbT; lia.
Qed.

(** So an adversary within the limits meets the ideal world as a mixture of oracles without state. *)
Theorem ideal_is_mixture target l adv : ae_limits target l adv ->
  exists (W : finType) (w0 : W) (answer : W -> request -> option bytes), forall other,
    ideal_run target adv other = Pr (fun w => run adv (split_oracle target (answer w) other)).
Proof.
move=> within.
have [r|other|W [w0 [answer [_ mixed]]]] :=
  @drawn_is_mixture (fun r => target (cfg (under r))) answer_length (users l) (work l) adv.
- case kn: (known _ _); [left | by right]; case/andP: kn => _ /and3P[? ? _].
  by rewrite /answer_length /sealed_size /payload_size; case: (sealing r) => //=; lia.
- have [[_ cheap] formed allowed _ _] := within other; split.
    rewrite all_filter; apply: sub_all (all_affordable formed cheap) => r /andP[/andP[kn _] le] /=.
    by rewrite kn le implybT.
  rewrite /aimed_in; elim: [seq r <- rights _ | _] allowed => //= r rs IH /andP[apart /IH {}IH].
  rewrite {1}/answer_length; case sr: (sealing r) => //=.
  rewrite IH andbT (mem_filter (fun r => isSome (answer_length r))).
  by apply/negP => /andP[_ /(allP apart)]; rewrite /forbidden sr !eqxx orbT.
by exists W, w0, answer => other; rewrite ideal_runE random_runE mixed.
Qed.
