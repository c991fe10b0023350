(** The limits of an adversary hold on every path of the ideal world.
    They are stated for oracles without state. A path of the ideal world is the path of such an oracle,
    since a target sealing never repeats and a target opening is always rejected. *)
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Layers.
Set Implicit Arguments.
Unset Strict Implicit.

Fact request_comparable : comparable request. Proof. by_fields. Qed.
Canonical request_eqType := EqType request (comparableMixin request_comparable).

(** The target requests so far, with their answers, the oldest first. *)
Notation history := (seq (request * option bytes)).

Section Paths.
Variables (target : pred config) (l : limits) (other : pi_query + request -> option bytes).
Implicit Types (h : history) (adv : ae_adversary).

Definition within h :=
  [/\ sumn [seq request_cost x.1 | x <- h] <= work l,
      all (fun x => well_formed (users l) x.1 && target (cfg (under x.1))) h,
      pairwise (fun x y => ~~ forbidden x.1 x.2 y.1) h,
      count (fun x => ~~ sealing x.1) h <= forgeries l /\ count (fun x => draws_iv x.1) h <= ivs l
    & forall id, count (fun x => draws_iv x.1 && (under x.1 == id)) h <= ivs_per_subkey l].

Lemma within_prefix h h' : within (h ++ h') -> within h.
Proof.
have less a b c : a + b <= c -> a <= c by apply/leq_trans/leq_addr.
case; rewrite map_cat sumn_cat all_cat pairwise_cat !count_cat.
move=> /less ? /andP[? _] /and3P[_ ? _] [/less ? /less ?] d; split=> // id.
by move: (d id); rewrite count_cat => /less.
Qed.

(** After h, the adversary keeps within the limits whatever the ideal world answers. *)
Fixpoint stays_within h adv : Prop :=
  within h /\
  if adv is Ask x next then
    if x is inr r then
      if target (cfg (under r)) then forall a, ideal_shape (r, a) -> stays_within (rcons h (r, a)) (next a)
      else stays_within h (next (other x))
    else stays_within h (next (other x))
  else True.

Lemma stays_now h adv : stays_within h adv -> within h. Proof. by case: adv => [?|? ?] []. Qed.

Let history_of adv oracle : history :=
  [seq (r, oracle (inr r)) | r <- rights (asked adv oracle) & target (cfg (under r))].
Let follows h (oracle : pi_query + request -> option bytes) :=
  (forall x, (if x is inr r then ~~ target (cfg (under r)) else true) -> oracle x = other x) /\
  all (fun x => oracle (inr x.1) == x.2) h.

Lemma limits_within adv oracle : ae_limits target l adv -> within (history_of adv oracle).
Proof.
case/(_ oracle)=> [[_ cost] formed apart counts d]; split; rewrite ?pairwise_map ?count_map //.
- apply: leq_trans cost; rewrite -map_comp !sumnE !big_map big_filter big_mkcond.
  by apply: leq_sum => r _; case: ifP.
- by rewrite all_map all_filter; apply: sub_all formed => r /= ->; apply/implyP.
by move=> id; rewrite count_map; apply: d.
Qed.

Lemma oracle_paths adv h oracle : all ideal_shape h -> follows h oracle ->
  (forall oracle, follows h oracle -> within (h ++ history_of adv oracle)) -> stays_within h adv.
Proof.
elim: adv h oracle => [b|x next IH] h o shape fo lim; split=> //; try exact: within_prefix (lim o fo).
case: x lim => [x|r] lim.
  by apply: (IH _ _ o) => // o' fo'; rewrite -(fo'.1 (inl x)) //; apply: lim.
case: ifP => aimed; last first.
  by apply: (IH _ _ o) => // o' fo'; move: (lim _ fo'); rewrite /history_of /= aimed (fo'.1 (inr r)) ?aimed.
have {}lim o' : follows h o' -> within (rcons h (r, o' (inr r)) ++ history_of (next (o' (inr r))) o').
  by move/lim; rewrite /history_of /= aimed cat_rcons.
move=> a fits; apply: (IH _ _ (fun x => if x == inr r then a else o x)); first by rewrite all_rcons fits.
  split=> [x|]; first by case: eqP => [->|_]; [rewrite aimed | apply: fo.1].
  rewrite all_rcons !eqxx; apply/allP => -[r' a'] old; case: (inr r' =P inr r) => [[e]|_]; last first.
    exact: allP fo.2 _ old.
  have [_ _ + _ _] := within_prefix (lim o fo); rewrite pairwise_rcons => /andP[/allP/(_ _ old) + _].
  move: fits (allP shape _ old); rewrite /forbidden /ideal_shape /= e !eqxx orbT.
  by case: (sealing r) => //; case: a; case: (a').
by move=> o' [rest]; rewrite all_rcons => /andP[/eqP/= <- ?]; apply: lim.
Qed.

Theorem ideal_paths adv : ae_limits target l adv -> stays_within [::] adv.
Proof. by move=> limits; apply: (@oracle_paths _ _ other) => // oracle _; apply: limits_within. Qed.
End Paths.
