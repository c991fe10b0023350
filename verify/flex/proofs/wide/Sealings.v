(** A history of sealings and rejected openings in the robust mode, over ideal parts. If its answers are new and no
    two hashed nonces are equal, the sealings are separate rows, and no opening is of their ciphertexts. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers.
From Flex Require Import IdealPaths Piv Fresh Rows Lengths WideCipher Forgeries programs.Serve programs.Results.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

(** * Enc and Dec around their one call of W *)

Definition wide_input hash (r : request) : bytes :=
  if sealing r then a_payload hash (under r) (nonce r) (text r) ++ zeros (stretch (cfg (under r))) else text r.
Definition wide_result (r : request) (Y : bytes) : option bytes :=
  let c := cfg (under r) in
  if sealing r then Some Y
  else if size (text r) < hidden c + stretch c then None
  else if padded r Y then Some (drop (hidden c) (take (size (text r) - stretch c) Y)) else None.

Lemma serve_robust hash E r : robust (cfg (under r)) ->
  run (serve r) (parts_oracle hash E) = wide_result r (a_wide hash E r (~~ sealing r) (wide_input hash r)).
Proof.
rewrite /serve /wide_result /wide_input /p_enc /p_dec => ->; case: (sealing r).
  by rewrite [LHS]run_bind run_done [in LHS]run_bind run_payload.
by case: ifP => // _; rewrite [LHS]run_bind.
Qed.

Lemma size_wide_input hash u r : well_formed u r ->
  size (wide_input hash r) = if sealing r then sealed_size r else size (text r).
Proof.
rewrite /well_formed /wide_input; case: (sealing r) => // /andP[_].
by rewrite -(run_payload hash snd) size_cat size_zeros => /Calls.size_p_payload ->.
Qed.

Lemma sealed_size_le u r : known u (under r) -> sealed_size r <= size (text r) + 64.
Proof. by case/andP=> _ /and3P[+ + _]; rewrite /sealed_size /payload_size; lia. Qed.

Definition nonce_name (r : request) : name := (under r, HashedNonce (nonce r)).

Lemma same_payload hash u r r' : well_formed u r -> well_formed u r' -> sealing r -> sealing r' ->
  (hash (nonce_name r) = hash (nonce_name r') -> nonce r = nonce r') ->
  context_of r = context_of r' -> wide_input hash r = wide_input hash r' -> nonce r = nonce r' /\ text r = text r'.
Proof.
move=> /andP[_ +] /andP[_ +] seals seals' + /same_context[id _ visible] /eqP.
rewrite /wide_input /a_payload /nonce_name seals seals' -id /enc_takes !inE => takes takes' inj e.
have {}e := congr1 (fun X => take (size X - stretch (cfg (under r))) X) (eqP e).
move: e takes takes'; rewrite !size_cat size_zeros !addnK !take_size_cat //.
case: (_ =P 0) => [/visible //|_]; case: (_ =P 32) => _ /eqP.
  by rewrite eqseq_cat ?size_tuple // => /andP[/eqP/val_inj/inj ? /eqP].
by move=> + /eqP len /eqP len'; rewrite eqseq_cat -?len // => /andP[/eqP ? /eqP].
Qed.

(** * Histories *)

Lemma pairwise_either (T : eqType) (R : rel T) l x y : pairwise R l -> x \in l -> y \in l -> x != y -> R x y || R y x.
Proof.
elim: l => // z l IH /andP[/allP first /IH {}IH] /predU1P[->|lx] /predU1P[->|ly]; rewrite ?eqxx //; last exact: IH.
  by rewrite first.
by rewrite (first x) ?orbT.
Qed.

Section History.
Variables (u sigma s : nat) (names : seq name) (tweaks : seq tweak) (hash : name -> half) (h : history).
Hypotheses (covered : covers u sigma names tweaks) (bounded : (N.of_nat sigma < 2 ^ 128)%num).
Hypothesis few : size h <= sigma.
Hypothesis asks : forall r a, (r, a) \in h ->
  [/\ well_formed u r, request_cost r <= sigma, robust (cfg (under r)) && (s <= stretch (cfg (under r))),
      64 <= size (wide_input hash r) & omap size a = answer_length r].
Hypothesis allowed : pairwise (fun x y => ~~ forbidden x.1 x.2 y.1) h.
Hypothesis new : pairwise new_after h.
Hypothesis hashes_differ :
  {in map fst h &, forall r r', hash (nonce_name r) = hash (nonce_name r') -> nonce r = nonce r'}.

Let sealed (x : request * option bytes) : row := (x.1, (wide_input hash x.1, odflt [::] x.2)).
Let rows := [seq sealed x | x <- h & sealing x.1].
Let openings := [seq x.1 | x <- h & ~~ sealing x.1].

Lemma sealing_answer r a : (r, a) \in h -> sealing r -> exists2 C, a = Some C & size C = sealed_size r.
Proof. by case/asks=> _ _ _ _ + seals; rewrite /answer_length seals; case: a => // C [<-]; exists C. Qed.

Lemma sealed_fit : all (row_fits u sigma) rows.
Proof.
rewrite all_map all_filter; apply/allP => -[r a] there; apply/implyP => seals.
have [formed cheap _ + _] := asks there; have [C -> len] := sealing_answer there seals; have /andP[ok _] := formed.
rewrite [preim _ _ _]/= /row_fits /side /sealed; cbn [fst snd odflt oapp].
by rewrite (size_wide_input _ formed) [sealing r]seals len ok cheap eqxx (sealed_size_le ok) => ->.
Qed.

Lemma sealed_separate : pairwise separate rows.
Proof.
have /(conj allowed)/andP := new; rewrite -pairwise_relI pairwise_map => /(pairwise_filter (fun x => sealing x.1)).
apply: sub_in_pairwise (allss _) => -[r a] [r' a']; rewrite !mem_filter => /andP[seals there] /andP[seals' there'].
have [C' e _] := sealing_answer there' seals'; rewrite e => /andP[useful /andP[_ differ]].
apply/implyP => /eqP same; apply/andP; split; last by rewrite eq_sym.
have [formed _ _ _ _] := asks there; have [formed' _ _ _ _] := asks there'; have [id A _] := same_context same.
apply: contra useful => /eqP/(same_payload formed formed' seals seals' _ same)[].
  exact: hashes_differ (map_f fst there) (map_f fst there').
by rewrite /forbidden seals seals' id A /= => -> ->; rewrite !eqxx orbT.
Qed.

Lemma not_opened : {in openings & rows, forall r x, ~~ opened_by r x}.
Proof.
move=> _ _ /mapP[[r a] + ->] /mapP[[r' a'] + ->]; rewrite !mem_filter => /andP[/negbTE opens there] /andP[seals there'].
have /(conj allowed)/andP := new; rewrite -pairwise_relI => /pairwise_either/(_ there there') order.
have [C e _] := sealing_answer there' seals; apply/negP => /andP[/eqP/same_context[id A visible] /eqP given].
have /order/orP[/andP[_]|/andP[+ _]] : (r, a) != (r', a') by apply: contraFneq opens => ->.
  by rewrite /new_after given e /= eqxx.
rewrite /forbidden seals opens -id A given e !eqxx lt0n /= andbT.
by case: (_ =P 0) => // /visible ->; rewrite eqxx.
Qed.

Theorem history_likely :
  ((1 - ((count (fun x => ~~ sealing x.1) h)%:R * (1%N /2^ (8 * s) + sigma /2^ 512) + (3 * sigma * sigma)%N /2^ 256))
   * odds answer_length h
   <= Pr (fun m : mixed tweaks =>
            all (fun x => run (serve x.1) (parts_oracle hash (mixed_cipher m.1 m.2)) == x.2) h))%R.
Proof.
have -> : odds answer_length h = row_odds rows.
  rewrite /odds /row_odds !sumnE !big_map big_filter [in RHS]big_mkcond; congr (_ /2^ (8 * _)).
  by apply: eq_big_seq => -[r a] /asks[_ _ _ _]; rewrite /answer_length /=; case: (sealing r); case: a => // C [].
rewrite -size_filter -(size_map fst) -/openings.
apply: le_trans (all_rejected covered bounded _ sealed_fit sealed_separate _ _) (Pr_le _).
- by rewrite !size_map !size_filter (count_predC (fun x => sealing x.1)).
- rewrite all_map all_filter; apply/allP => -[r a] /asks[/andP[ok _] cheap /andP[_ enough] long _].
  by apply/implyP => /negbTE opens; move: long; rewrite /wide_input opens => long; apply/and4P.
- by move=> r x ro xr; rewrite (negbTE (not_opened ro xr)).
move=> m; rewrite !all_map !all_filter => /andP[/allP mapped /allP rejected]; apply/allP => -[r a] there.
have [_ _ /andP[rob _] long shape] := asks there; rewrite serve_robust // long_wide // /wide_result; cbn [fst snd].
case seals: (sealing r).
  have /implyP/(_ seals)/andP[/eqP forth _] := mapped _ there; rewrite [a_piv _ _ _ _]forth.
  by have [C ->] := sealing_answer there seals.
have /implyP/(_ (negbT seals))/negbTE no := rejected _ there; rewrite /wide_input seals [padded _ _]no if_same.
by move: shape; rewrite /answer_length seals; case: (a).
Qed.
End History.
