(** T11: the chain of worlds, with Sealings.v as its middle link. Short sealings read the same hashed nonces as long
    ones. So the link holds for each fixed F, and the chance of equal hashes is then taken in the ideal world. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers.
From Flex Require Import Domains Coins Chain IdealPaths Drawn Fresh Rows Lengths WideChain WideCipher Repeats Sealings.
From Flex Require Import programs.Serve programs.Results programs.Calls programs.Programs.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma served_by_nonce (names : seq name) (G G' : table names half) E r : robust (cfg (under r)) ->
  G (slot names (nonce_name r)) = G' (slot names (nonce_name r)) -> served serve G E r = served serve G' E r.
Proof.
move=> rob same; rewrite /served !serve_robust //; apply: (congr1 (wide_result r)).
rewrite {1}/wide_input /a_payload same -/(wide_input (fun n => G' (slot names n)) r).
by case: (leqP 64 (size (wide_input (fun n => G' (slot names n)) r))) => len; [rewrite !long_wide | apply: short_wide].
Qed.

Section Link.
Variables (target : pred config) (u p sigma v s : nat) (adv : ae_adversary).
Hypothesis targets : forall c, target c -> robust c && (s <= stretch c).
Hypothesis limits : long_limits target u p sigma v adv.
Notation aimed := (long_ciphertext target).

Lemma long_plain : plain_limits (well_formed u) p sigma adv.
Proof. by move=> oracle; have [] := limits oracle. Qed.

Lemma long_mixture :
  exists (V : finType) (v0 : V) (ideal : V -> request -> option bytes), mixes aimed answer_length adv ideal.
Proof.
apply: (@drawn_is_mixture _ _ u sigma) => [r|other].
  case: (boolP (known u _)) => [/sealed_size_le|]; [left | by right].
  by rewrite /answer_length; case: (sealing r).
split; first by apply/allP => r /(aimed_within aimed other long_plain).2[_ /andP[-> _] ->].
have [_ _ _ /(pairwise_filter (fun r => answer_length r)) + _] := limits other.
rewrite uniq_pairwise; apply: sub_in_pairwise (filter_all _ _) => r r' + _; rewrite unfold_in /answer_length.
by case seals: (sealing r) => // _; apply: contraNneq => <-; rewrite /forbidden seals !eqxx orbT.
Qed.

Variables (V : finType) (v0 : V) (ideal : V -> request -> option bytes) (names : seq name) (tweaks : seq tweak).
Variables (E0 : cipher_query -> block) (other : pi_query + request -> option bytes).
Hypothesis mixture : mixes aimed answer_length adv ideal.
Hypotheses (bounded : (N.of_nat sigma < 2 ^ 128)%num) (covered : covers u sigma names tweaks).

Let others (G : table names half) := split_oracle target (served serve G E0) other.
Let seen G z := history_of aimed adv (split_by aimed (ideal z) (others G)).
Let entry r := slot names (nonce_name r).
Let equal_hashes (G : table names half) (h : history) := repeats G (map entry (map fst h)).
Let loss : Q := (v /2^ (8 * s) + (4 * sigma * sigma)%N /2^ 256)%R.

Lemma seen_few G z : size (seen G z) <= sigma.
Proof. by rewrite size_map (aimed_within _ _ long_plain).1. Qed.

Lemma Pr_equal_hashes z : (Pr (fun G => equal_hashes G (seen G z)) <= (sigma * sigma)%N /2^ 256)%R.
Proof.
apply: le_trans (Pr_le _) (@Pr_repeats _ entry (fun G => split_by aimed (ideal z) (others G)) _ _ adv sigma _) => //.
- move=> G; apply: repeats_sub => // _ /mapP[_ /mapP[_ /mapP[r + ->] ->] ->].
  by rewrite mem_filter => /andP[_ /(map_f entry)].
- move=> G G' r same; rewrite /split_by /others /split_by; case: (aimed r) => //.
  by case: ifP => // /targets/andP[rob _]; apply: served_by_nonce.
by move=> G; apply: leq_trans (few_requests _) _; have [] := limits (split_by aimed (ideal z) (others G)).
Qed.

Lemma seen_likely G z : pairwise new_after (seen G z) -> ~~ equal_hashes G (seen G z) ->
  ((1 - loss) * odds answer_length (seen G z)
   <= Pr (fun m => gives (fun m : mixed tweaks => served serve G (mixed_cipher m.1 m.2)) m (seen G z)))%R.
Proof.
move=> new /negPn/dinjectiveP inj; set o := split_by aimed (ideal z) (others G).
have [_ _ _ allowed forgeries] := limits o; have [_ within] := aimed_within aimed o long_plain.
apply: le_trans (@history_likely u sigma s _ _ (fun n => G (slot names n)) _ covered bounded (seen_few G z) _ _ new _).
- apply: ler_wpmul2r (over_ge0 _ _) _ _ _; rewrite ler_add2l ler_opp2 mulrDr -!overM muln1 -addrA; apply: ler_add.
    by apply: over_le (leqnn _); rewrite count_map.
  rewrite (mulnDl 1 3) mulnDl overD ler_add2r mul1n; apply: over_le => //.
  by rewrite leq_mul // (leq_trans (count_size _ _)) ?seen_few.
- move=> r a /mapP[r' /within[long formed cheap] [-> ->]]; have /andP[/targets ? ?] := long.
  by split; rewrite ?(size_wide_input _ formed) //= long (mixture.1 _ _ long).
- by rewrite pairwise_map.
move=> r r' there there' /(inj _ _ (map_f entry there) (map_f entry there'))/eqP; rewrite slot_eq => [/eqP[] //|].
case/mapP: there => _ /mapP[r0 /within[_ /andP[ok _] cheap] ->] ->; have [? ? _ _] := affordable_short ok cheap.
exact/covered.1/andP.
Qed.

Lemma long_close :
  (`|mean (fun G => Pr (fun m : mixed tweaks =>
                          run adv (split_by aimed (served serve G (mixed_cipher m.1 m.2)) (others G))))
     - mean (fun G => random_run aimed answer_length adv (others G))|
   <= (12 * sigma * sigma)%N /2^ 256 + v /2^ (8 * s))%R.
Proof.
have long r n : aimed r -> answer_length r = Some n -> 64 <= n.
  by rewrite /long_ciphertext /answer_length; case: (sealing r) => // /andP[_ ?] [<-].
have close G := close_to_drawn long (([ffun=> 1%g], [ffun=> blank 64]) : mixed tweaks) v0 mixture
                  (addr_ge0 (over_ge0 _ _) (over_ge0 _ _)) (seen_few G) (@seen_likely G).
apply: (@le_trans _ _ (mean (fun G => loss + ((sigma * sigma * 2)%N /2^ 512
                                              + Pr (fun z => equal_hashes G (seen G z))))%R)).
  rewrite ler_norml ler_oppl opprB -!meanB; apply/andP; split; apply: mean_le => G; apply: le_trans (close G).
    by rewrite distrC ler_norm.
  exact: ler_norm.
rewrite meanD (mean_const [ffun=> blank 32]) meanD (mean_const [ffun=> blank 32]) mean_swap.
rewrite -addrA [X in (_ <= X)%R]addrC ler_add2l.
apply: le_trans (ler_add (lexx _) (ler_add (@over_le _ _ _ 256 (leqnn _) _)
                                           (mean_le_const (over_ge0 _ _) Pr_equal_hashes))) _ => //.
by rewrite -!overD over_le //; clear; nia.
Qed.
End Link.

Theorem robust_encryption_secure : T11.
Proof.
move=> target u k p sigma v s adv keylen targets limits; have [V [v0 [ideal mixture]]] := long_mixture limits.
apply: (@wide_chain target (well_formed u) _ _ (public true) u k p sigma _ serve keylen _ _ _ (@serve_calls u) _ _ _
          adv V ideal _ (long_plain limits) mixture (over_ge0 _ _)).
- by move=> r /andP[].
- by [].
- by move=> pis ks r; apply: serve_real (andP keylen).1.
- by move=> o r /(serve_within o)/kept_apart + /targets/andP[rob _]; rewrite rob.
- by move=> r /andP[].
- move=> hash r formed tr; exists (wide_result r), (~~ sealing r), (wide_input hash r).
  rewrite (size_wide_input _ formed) /long_ciphertext tr; split=> // E.
  by apply: serve_robust; case/targets/andP: tr.
by move=> names tweaks E0 other; apply: (long_close targets limits v0 E0 other mixture).
Qed.
