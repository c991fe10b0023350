(** An adversary against Flex is one against F and E: a reduction runs Enc and Dec itself. Under a configuration
    that is no target it also computes E, from outputs of F that are then not secret. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers Domains Cipher Coins.
Set Implicit Arguments.
Unset Strict Implicit.

(** The calls ask only for public outputs of F, take no mask from them, and invert only under two-way tweaks. *)
Definition keeps_apart (public : pred use) (xs : seq (name + cipher_query)) :=
  [&& all (fun n : name => public n.2) (lefts xs),
      all (fun n : name => ~~ public n.2) (flatten (map tweak_names [seq x.1.1 | x : cipher_query <- rights xs]))
    & all (fun x : cipher_query => x.1.2 ==> two_way x.1.1) (rights xs)].

Section Lowering.
Variables (serve : request -> program) (target : pred config) (u sigma : nat) (names : seq name) (tweaks : seq tweak).
Variable has_form : pred request.
Hypothesis form_known : forall r, has_form r -> known u (under r).
Hypothesis serve_calls : forall oracle r, has_form r -> calls_within r (asked (serve r) oracle).
Hypothesis covered : covers u sigma names tweaks.

Definition lower_call (r : request) (x : name + cipher_query) : adversary query bytes bytes :=
  if x is inr y then if target (cfg (under r)) then ask (inr x) else by_masks inl (inr \o inl) y else ask (inr x).
Definition lower (x : pi_query + request) : adversary query bytes (option bytes) :=
  either (fun x => Ask (inl x) (Done \o Some)) (fun r => reduce (serve r) (lower_call r)) x.

(** Flex over a hash and, under the targets, a cipher E. *)
Definition world pis hash (E : cipher_query -> block) : pi_query + request -> option bytes :=
  either (fun x => Some (pi_answer pis x))
         (fun r => run (serve r)
                       (parts_oracle hash (if target (cfg (under r)) then E else cipher_from cipher pis hash))).

Lemma run_lower (adv : ae_adversary) pis hash E :
  run (reduce adv lower) (cipher_oracle pis hash E) = run adv (world pis hash E).
Proof.
rewrite run_reduce; apply: eq_run => -[x|r] //; rewrite /= run_reduce; apply: eq_run => -[n|x] //.
by rewrite /lower_call; case: (target _) => //; apply: run_by_masks.
Qed.

(** * What a request asks for *)

Definition own_names (xs : seq (name + cipher_query)) :=
  lefts xs ++ flatten (map tweak_names [seq x.1.1 | x : cipher_query <- rights xs]).
Lemma own_name xs n : inl n \in xs -> n \in own_names xs.
Proof. by rewrite mem_cat mem_lefts => ->. Qed.
Lemma own_masks (xs : seq (name + cipher_query)) x n : inr x \in xs -> n \in tweak_names x.1.1 ->
  n \in flatten (map tweak_names [seq x.1.1 | x : cipher_query <- rights xs]).
Proof.
by move=> ? ?; apply/flatten_mapP; exists x.1.1; rewrite // (map_f (fun x : cipher_query => x.1.1)) ?mem_rights.
Qed.
Lemma own_mask xs x n : inr x \in xs -> n \in tweak_names x.1.1 -> n \in own_names xs.
Proof. by rewrite mem_cat => /own_masks sub /sub ->; rewrite orbT. Qed.

Lemma own_small oracle r n : affordable has_form sigma r -> n \in own_names (asked (serve r) oracle) ->
  n.1 = under r /\ small_name u sigma n.
Proof.
case/andP=> ok le; have [small _ _ _] := affordable_short (form_known ok) le.
have [_ _ /allP own _ _] := serve_calls oracle ok.
case/own/andP=> /eqP e; rewrite /small_name e small => tiny; split=> //; move: le tiny.
by case: n.2 => [|b|a|a|a b|a [b|] X] //=; rewrite /short; lia.
Qed.

(** A request reads only the entries of its own subkey. *)
Lemma world_local pis hash hash' E r : affordable has_form sigma r ->
  (forall n, n.1 = under r -> n \in names -> hash n = hash' n) -> world pis hash E (inr r) = world pis hash' E (inr r).
Proof.
move=> ok same; apply: (proj1 (same_answers _)); set oracle := parts_oracle hash' _.
have {}same n : n \in own_names (asked (serve r) oracle) -> hash n = hash' n.
  by case/(own_small ok) => e /covered.1; apply: same.
have : {in asked (serve r) oracle,
         parts_oracle hash (if target (cfg (under r)) then E else cipher_from cipher pis hash) =1 oracle}.
  case=> [n /own_name/same/= -> //|x /own_mask own]; rewrite /oracle /=; case: (target _) => //.
  by case: x own => -[[id [a|] i j] inverse] X own; rewrite /cipher_from; cbn [source owner];
    rewrite !same // own // /tweak_names /= !inE eqxx ?orbT.
elim: (asked _ _) => // x xs IH eqs; constructor; first by apply/eqs/mem_head.
by apply: IH => y ys; apply: eqs; rewrite inE ys orbT.
Qed.

Lemma asked_lower_call oracle r xs (ys := flatten [seq asked (lower_call r x) oracle | x <- xs]) :
  [/\ count (predC is_hash) ys = size (rights xs), size (rights (rights ys)) <= size (rights xs)
    & {subset all_names ys <= own_names xs}].
Proof.
have one x : let zs := asked (lower_call r x) oracle in
    [/\ count (predC is_hash) zs = size (rights [:: x]), size (rights (rights zs)) <= size (rights [:: x])
      & all_names zs = names_in (inr x) ++ [::]].
  case: x => [n|x] //; rewrite /lower_call; case: (target _) => //.
  by have [y ->] := asked_by_masks inl (inr \o inl) oracle x; case: x => -[[id [a|] i j] inverse] X.
split; rewrite {}/ys.
- by elim: xs => // x xs IH; rewrite -cat1s rights_cat size_cat /= count_cat IH; case: (one x) => ->.
- elim: xs => // x xs IH; rewrite map_cons [flatten _]/= -(cat1s x) !rights_cat !size_cat leq_add //.
  by case: (one x).
move=> n /flatten_mapP[y /flatten_mapP[x xs_x yx] ny].
have : n \in all_names (asked (lower_call r x) oracle) by apply/flatten_mapP; exists y.
have [_ _ ->] := one x; rewrite cats0; case: x xs_x {yx} => [m /own_name ?|x]; last exact: own_mask.
by rewrite inE => /eqP ->.
Qed.

(** * What the reduction asks for *)

Variables (p : nat) (adv : ae_adversary).
Hypothesis within : forall oracle, let xs := asked adv oracle in
  [/\ size (lefts xs) <= p, sumn (map request_cost (rights xs)) <= sigma & all has_form (rights xs)].

Lemma lowered_counts oracle (ys := asked (reduce adv lower) oracle) :
  [/\ count (predC is_hash) ys <= p + sigma, size (rights (rights ys)) <= sigma & weight (all_names ys) <= sigma].
Proof.
rewrite {}/ys asked_reduce; set xs := asked adv _; set ys := flatten _.
have [] := within (fun x => run (lower x) oracle); rewrite -/xs => calls cheap formed.
suff [] : let c := sumn (map request_cost (rights xs)) in
    [/\ count (predC is_hash) ys <= size (lefts xs) + c, size (rights (rights ys)) <= c & weight (all_names ys) <= c].
  by move=> a b c; split; [apply: leq_trans a _; apply: leq_add|apply: leq_trans cheap..].
rewrite {calls cheap}/ys; elim: xs formed => // -[x|r] xs IH; first by case/IH.
case/andP=> ok /IH[calls ciphers heavy]; rewrite map_cons [flatten _]/= asked_reduce; set zs := asked (serve r) _.
have [] := serve_calls (fun x => run (lower_call r x) oracle) ok; rewrite -/zs size_map => few light _ _ _.
have [e le /weight_sub sub] := asked_lower_call oracle r zs.
rewrite count_cat e !rights_cat size_cat /all_names map_cat flatten_cat [sumn _]/=; split.
- by rewrite addnCA leq_add.
- by rewrite leq_add // (leq_trans le).
by rewrite (leq_trans (weight_cat _ _)) // leq_add // (leq_trans sub).
Qed.

Lemma lowered_from oracle y : y \in asked (reduce adv lower) oracle ->
  (exists x, y = inl x) \/ exists r oracle' x,
    [/\ affordable has_form sigma r, x \in asked (serve r) oracle' & y \in asked (lower_call r x) oracle].
Proof.
rewrite asked_reduce; have [_ cheap formed] := within (fun x => run (lower x) oracle).
elim: (asked adv _) {cheap formed}(all_affordable formed cheap) => // -[x|r] xs IH.
  by move/IH => {}IH; rewrite /= inE => /predU1P[->|//]; left; exists x.
case/andP=> ok /IH {}IH; rewrite map_cons [flatten _]/= mem_cat => /orP[|//].
by rewrite asked_reduce => /flatten_mapP[x ? ?]; right; exists r; eexists; exists x; split; eauto.
Qed.

Lemma lowered_names oracle :
  all (fun n : name => (n \in names) && known u n.1) (all_names (asked (reduce adv lower) oracle)).
Proof.
apply/allP => n /flatten_mapP[y /lowered_from[[x ->] //|[r [oracle' [x [ok xr yx]]]]] ny].
have [_ _ /(_ n) own] := asked_lower_call oracle r (asked (serve r) oracle').
have /own/(own_small ok)[_ small] :
    n \in all_names (flatten [seq asked (lower_call r x) oracle | x <- asked (serve r) oracle']).
  by apply/flatten_mapP; exists y => //; apply/flatten_mapP; exists x.
by rewrite covered.1 //; case/andP: small => /andP[].
Qed.

Variable public : pred use.
Definition secret (n : name) := target (cfg n.1) && ~~ public n.2.
Hypothesis serve_apart : forall oracle r,
  has_form r -> target (cfg (under r)) -> keeps_apart public (asked (serve r) oracle).
Hypothesis bounded : (N.of_nat sigma < 2 ^ 128)%num.

Lemma lowered_hash oracle n : inr (inl n) \in asked (reduce adv lower) oracle -> ~~ secret n.
Proof.
case/lowered_from=> [[]//|[r [oracle' [[m|x] [ok xr]]]]].
  rewrite inE => /eqP[->]; have [e _] := own_small ok (own_name xr); rewrite /secret e.
  by apply/negP => /andP[/(serve_apart oracle' (andP ok).1)/and3P[/allP -> //]]; rewrite mem_lefts.
rewrite /lower_call; case tr: (target _); first by rewrite inE => /eqP.
have [y ->] := asked_by_masks inl (inr \o inl) oracle x.
rewrite mem_rcons in_cons => /predU1P[//|/mapP[m /(own_mask xr)/(own_small ok)[e _] [->]]].
by rewrite /secret e tr.
Qed.

Lemma lowered_cipher oracle x : inr (inr x) \in asked (reduce adv lower) oracle ->
  [/\ all secret (tweak_names x.1.1), x.1.1 \in tweaks, proper_tweak x.1.1 & x.1.2 ==> two_way x.1.1].
Proof.
case/lowered_from=> [[]//|[r [oracle' [[m|z] [ok xr]]]]]; first by rewrite inE => /eqP.
rewrite /lower_call; case tr: (target _); last first.
  by have [y ->] := asked_by_masks inl (inr \o inl) oracle z; rewrite mem_rcons in_cons => /predU1P[//|/mapP[]].
rewrite inE => /eqP[->]; have /andP[formed cheap] := ok.
have [_ _ _ /allP/(_ z.1.1) shape _] := serve_calls oracle' formed.
have /and3P[_ /allP hid /allP ways] := serve_apart oracle' formed tr.
have zr : z \in rights (asked (serve r) oracle') by rewrite mem_rights.
have /and4P[near small_kind nonzero no_expand] := shape (map_f _ zr).
have {}near := leq_trans near cheap; have small n own := own_small ok (@own_mask _ _ n xr own).
split; last by rewrite ways ?mem_rights.
- by apply/allP => n own; rewrite /secret (small n own).1 tr (hid _ (own_masks xr own)).
- apply: covered.2; rewrite /small_tweak near small_kind !andbT.
  have [_ /andP[-> _]] := small _ (mem_head _ _); case e: (source _) => [a|] //.
  by case: (small (owner z.1.1, a)) => [|_ /andP[]//]; rewrite /tweak_names e /= !inE eqxx !orbT.
rewrite /proper_tweak /in_range small_kind nonzero no_expand !andbT; apply/N.ltb_lt.
by apply: (N.lt_trans _ (2 ^ 128)) => //; apply: N.le_lt_trans bounded; lia.
Qed.

Theorem lowered_limits : cipher_limits u (p + sigma) sigma secret names tweaks (reduce adv lower).
Proof.
move=> oracle xs hashed ts masks; have [calls ciphers heavy] := lowered_counts oracle.
split; first split.
- by apply: leq_trans calls; rewrite count_calls leq_addr.
- by rewrite size_map.
- by apply: leq_trans heavy; apply: weight_sub => n; rewrite all_namesE.
- apply/andP; split; apply/allP => n; first by rewrite mem_lefts mem_rights => /lowered_hash.
  by case/flatten_mapP=> t /mapP[x]; rewrite !mem_rights => /lowered_cipher[/allP hid _ _ _] -> /hid.
- by rewrite -(eq_all_r (all_namesE _)) lowered_names.
by apply/allP => t /mapP[x]; rewrite !mem_rights => /lowered_cipher[_ a b _] ->; rewrite a b.
Qed.
End Lowering.
