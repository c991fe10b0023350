(** T10. A history of the ideal world whose answers are all new is a list of separate rows, since no request is
    pointless. PIV over ideal parts gives such a history nearly as often as the ideal world does. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers.
From Flex Require Import Domains Coins Chain IdealPaths Piv Drawn Fresh Rows Lengths WideChain.
From Flex Require Import programs.Serve programs.Results programs.Calls programs.Programs.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma aimed_within has_form p sigma adv aimed oracle : plain_limits has_form p sigma adv ->
  size (aimed_in aimed adv oracle) <= sigma /\
  {in aimed_in aimed adv oracle, forall r, [/\ aimed r, has_form r & request_cost r <= sigma]}.
Proof.
case/(_ oracle)=> _ cheap formed; split.
  by rewrite size_filter (leq_trans (count_size _ _)) // (leq_trans (few_requests _)).
by move=> r; rewrite mem_filter => /andP[? /(allP (all_affordable formed cheap))/andP[]].
Qed.

Lemma same_context r r' : context_of r = context_of r' ->
  [/\ under r = under r', ad r = ad r' & hidden (cfg (under r)) = 0 -> nonce r = nonce r'].
Proof. by rewrite /context_of /visible_nonce => -[<- <- e]; split=> // h0; move: e; rewrite h0 => -[]. Qed.

Section Wide.
Variables (target : pred config) (u : nat).
Hypothesis targets : forall c, target c -> robust c.

Definition serve_wide (r : request) : program :=
  if target (cfg (under r)) then let* Y := p_wide (under r) (nonce r) (ad r) (~~ sealing r) (text r) in Done (Some Y)
  else serve r.

Lemma wide_known r : wide_formed target u r -> known u (under r).
Proof. by rewrite /wide_formed; case: ifP => _ /andP[]. Qed.

Lemma wide_keeps o r : wide_formed target u r -> keeps_to o r (serve_wide r).
Proof.
rewrite /wide_formed /serve_wide; case: ifP => [/targets rob|_]; last exact: serve_within.
case/andP=> /andP[_ /andP[low _]] _; apply/within_map/(@within_le _ _ _ _ _ _ 7 (3 * (size (text r) %/ 64 + 2) + 40)).
- by apply: within_wide => //; clear; lia.
- by [].
by rewrite leq_add2l.
Qed.

Lemma wide_real k pis (ks : keys u k) r : 16 <= k -> wide_formed target u r ->
  run (serve_wide r) (parts_oracle (real_hash pis ks) (cipher_from cipher pis (real_hash pis ks)))
  = wide_oracle wide target (pis, ks) (inr r).
Proof.
rewrite /wide_formed /serve_wide /wide_oracle; case: ifP => _; last exact: serve_real.
by move=> _ _; rewrite run_bind run_done; congr Some; apply: real_wide.
Qed.

Definition row_of (x : request * option bytes) : row :=
  (x.1, if sealing x.1 then (text x.1, odflt [::] x.2) else (odflt [::] x.2, text x.1)).

Lemma rows_separate r r' Y Y' : dec_takes (cfg (under r)) (nonce r) -> dec_takes (cfg (under r')) (nonce r') ->
  ~~ pointless r (Some Y) r' -> new_after (r, Some Y) (r', Some Y') ->
  separate (row_of (r, Some Y)) (row_of (r', Some Y')).
Proof.
move=> takes takes' useful /andP[new1 new2]; apply/implyP => /eqP/same_context[/= id A visible].
have N : nonce r = nonce r'.
  by move: takes takes'; rewrite /dec_takes -id; case: eqP => [/visible //|_ /eqP -> /eqP].
move: useful; rewrite /pointless id A N !eqxx (inj_eq Some_inj) /= in new1 new2 *.
by case: (sealing r) (sealing r') => -[] /= ->; rewrite ?andbT eq_sym.
Qed.

Definition asks_wide sigma (x : request * option bytes) :=
  [/\ long_text target x.1, wide_formed target u x.1, request_cost x.1 <= sigma
    & omap size x.2 = Some (size (text x.1))].

Lemma wide_likely sigma names tweaks (G : table names half) (h : history) :
  covers u sigma names tweaks -> (N.of_nat sigma < 2 ^ 128)%num -> size h <= sigma ->
  {in h, forall x, asks_wide sigma x} ->
  pairwise (fun x y => ~~ pointless x.1 x.2 y.1) h -> pairwise new_after h ->
  ((1 - (3 * sigma * sigma)%N /2^ 256) * odds (fun r => Some (size (text r))) h
   <= Pr (fun m => gives (fun m : mixed tweaks => served serve_wide G (mixed_cipher m.1 m.2)) m h))%R.
Proof.
move=> covered bounded few asks useful new.
have -> : odds (fun r => Some (size (text r))) h = row_odds (map row_of h).
  rewrite /odds /row_odds -map_comp; congr (_ /2^ (8 * sumn _)); apply/eq_in_map => -[r [Y|]] /asks[] // _ _ _ [e].
  by rewrite /= /row_of; case: ifP.
apply: le_trans (rows_mapped covered bounded _ _ _) (Pr_le _); rewrite ?size_map //.
- rewrite all_map; apply/allP => -[r [Y|]] /asks[] // /andP[_ long] /wide_known ok cheap [e].
  by apply/and5P; split=> //; rewrite /row_of; case: ifP; rewrite //= ?e ?leq_addr.
- have /(conj useful)/andP := new; rewrite -pairwise_relI pairwise_map; apply: sub_in_pairwise (allss _).
  move=> [r [Y|]] [r' [Y'|]] /asks[] // /andP[tr _] + _ _ /asks[] // /andP[tr' _] + _ _ /andP[].
  by rewrite /wide_formed tr tr' => /andP[_ ?] /andP[_ ?]; apply: rows_separate.
move=> m; rewrite all_map => /allP mapped; apply/allP => -[r a] there; have /andP[forth back] := mapped _ there.
have [/andP[tr long] _ _] := asks _ there; case: a {there} forth back tr long => // Y; rewrite /row_of; cbn [fst snd].
move=> forth back tr long _; rewrite /served /serve_wide tr run_bind run_done [run _ _](long_wide _ _ _ _ long).
by case: (sealing r) forth back.
Qed.
End Wide.

Theorem wide_cipher_secure : T10.
Proof.
move=> target u k p sigma adv keylen targets limits.
have plain : plain_limits (wide_formed target u) p sigma adv by move=> oracle; have [] := limits oracle.
pose length r := Some (size (text r)); have within oracle := aimed_within (long_text target) oracle plain.
have [r|other|V [v0 [ideal mixture]]] := @drawn_is_mixture (long_text target) length u sigma adv.
- by left; apply: leq_addr.
- split; first by apply/allP => r /(within other).2[_ /wide_known -> ->].
  have [_ _ _] := limits other; rewrite filter_predT uniq_pairwise; apply: sub_pairwise => r r'.
  by apply: contraNneq => <-; rewrite /pointless !eqxx.
rewrite -[wide_bound _ _ _ _]addr0.
apply: (@wide_chain target (wide_formed target u) _ _ (public true) u k p sigma _
          (serve_wide target) keylen (@wide_known _ _) _ _ _ _ _ _ adv V ideal _ plain mixture (lexx _)).
- by [].
- by move=> pis ks r; apply: wide_real (andP keylen).1.
- by move=> o r /(wide_keeps targets o)/kept_calls.
- by move=> o r /(wide_keeps targets o)/kept_apart + /targets rob; rewrite rob.
- by move=> r /andP[].
- move=> hash r _ tr; exists Some, (~~ sealing r), (text r); rewrite /long_text /serve_wide tr.
  by split=> // E; rewrite run_bind.
move=> names tweaks E0 other bounded covered; rewrite addr0; apply: mean_close (over_ge0 _ _) _ => G.
set others := split_oracle _ _ _.
have few v : size (history_of (long_text target) adv (split_by (long_text target) (ideal v) others)) <= sigma.
  by rewrite size_map (within _).1.
apply: le_trans (@close_to_drawn _ length _ _ _ _ _ _ ideal ([ffun=> 1%g], [ffun=> blank 64]) v0 sigma
                   ((3 * sigma * sigma)%N /2^ 256) pred0 mixture (over_ge0 _ _) few _) _.
- by move=> r n /andP[_ ?] [<-].
- move=> v new _; apply: (wide_likely _ covered bounded (few v) _ _ new).
    move=> _ /mapP[r /(within _).2[long formed cheap] ->]; split=> //=; rewrite long; exact: mixture.1.
  by rewrite pairwise_map; have [] := limits (split_by (long_text target) (ideal v) others).
rewrite Pr_false // addr0; apply: le_trans (ler_add (lexx _) (@over_le _ _ _ 256 (leqnn _) _)) _ => //.
by rewrite -overD over_le //; clear; nia.
Qed.
