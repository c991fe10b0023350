(** The ideal world of [random_run] as a mixture of oracles without state. No request that draws bytes is made twice,
    so the bytes may as well come from a random table, which is drawn before the game. The history is then the same. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers.
From Flex Require Import Domains IdealPaths.
Set Implicit Arguments.
Unset Strict Implicit.

Definition split_by (aimed : pred request) (answer : request -> option bytes) other (x : pi_query + request) :=
  if x is inr r then if aimed r then answer r else other x else other x.

Lemma eq_draw n f g : f =1 g -> draw n f = draw n g.
Proof. by case: n => [n|] e; [apply: eq_mean => Y|]; apply: e. Qed.

Section Drawn.
Variables (aimed : pred request) (length : request -> option nat).
Implicit Types (adv : ae_adversary) (other : pi_query + request -> option bytes).

Definition aimed_in adv other := [seq r <- rights (asked adv other) | aimed r].
Definition history_of adv other : history := [seq (r, other (inr r)) | r <- aimed_in adv other].

(** The mean, in the ideal world, of a function of the history and the result. *)
Fixpoint expect adv other (f : history -> bool -> Q) : Q :=
  match adv with
  | Done b => f [::] b
  | Ask x next =>
    if x is inr r then
      if aimed r then draw (length r) (fun a => expect (next a) other (fun h => f ((r, a) :: h)))
      else expect (next (other x)) other f
    else expect (next (other x)) other f
  end.

Lemma random_runE adv other : random_run aimed length adv other = expect adv other (fun _ b => b%:R%R).
Proof. by elim: adv => // -[x|r] next IH /=; rewrite IH // (eq_draw _ IH). Qed.

(** The oracles [ideal v], for a uniform v, are the ideal world as far as adv can see. *)
Definition mixes adv (V : finType) (ideal : V -> request -> option bytes) :=
  (forall v r, aimed r -> omap size (ideal v r) = length r) /\
  forall other f, expect adv other f
    = mean (fun v => f (history_of adv (split_by aimed (ideal v) other)) (run adv (split_by aimed (ideal v) other))).

Section Coins.
Variables (J : finType) (at_ : request -> J) (n : nat).
Notation coins := {ffun J -> n.-tuple byte}.

Definition read_coins (c : coins) (r : request) : option bytes := omap (fun m => tval (fit m (c (at_ r)))) (length r).
Let drawing adv other := [seq r <- aimed_in adv other | length r].

Lemma unread_coin adv other c j t (o := split_by aimed (read_coins (update c j t)) other) :
  j \notin map at_ (drawing adv o) ->
  let o' := split_by aimed (read_coins c) other in run adv o' = run adv o /\ history_of adv o' = history_of adv o.
Proof.
rewrite /drawing /history_of /aimed_in; elim: adv => // -[x|r] next IH /=; first exact: IH.
case ar: (aimed r); last exact: IH.
rewrite /= ar /read_coins; case: (length r) => [m|] /=; last by case/IH=> -> ->.
by rewrite inE negb_or eq_sym updateE => /andP[/negbTE ->] /IH[-> ->].
Qed.

Lemma expect_by_coins adv other f (o := fun c => split_by aimed (read_coins c) other) :
  (forall c, uniq (map at_ (drawing adv (o c))) && all (fun r => odflt 0 (length r) <= n) (drawing adv (o c))) ->
  expect adv other f = mean (fun c => f (history_of adv (o c)) (run adv (o c))).
Proof.
pose c0 : coins := [ffun=> blank n]; elim: adv f => [b f _|[x|r] next IH f].
- by rewrite /history_of /= (mean_const c0).
- exact: IH.
have [ar|/negbTE ar] := boolP (aimed r); last by rewrite /drawing /history_of /aimed_in /= ar; apply: IH.
have step c : history_of (Ask (inr r) next) (o c) = (r, read_coins c r) :: history_of (next (read_coins c r)) (o c).
  by rewrite /history_of /aimed_in /= ar /= ar.
under eq_mean do rewrite step.
rewrite {1 2}/drawing /aimed_in /= ar /= /read_coins; case e: (length r) => [m|] /= once; last exact: IH.
have fits : m <= n by case/and3P: (once c0) => _; rewrite e.
pose rest Y := expect (next (Some Y)) other (fun h => f ((r, Some Y) :: h)).
rewrite -(mean_take rest fits) (mean_update (at_ r)) mean_swap; apply: eq_mean => t.
have {}once c := once (update c (at_ r) t); rewrite -fit_take ?size_tuple //.
have same c := @unread_coin (next (Some (tval (fit m t)))) other c (at_ r) t.
rewrite /rest IH => [|c]; first apply: eq_mean => c.
  by move: (once c); rewrite updateE eqxx => /andP[/andP[/same[-> ->]]].
move: (once c); rewrite updateE eqxx => /and3P[/andP[/same[_ /(congr1 (map fst))]]].
by rewrite -!map_comp !map_id /drawing => -> -> _ ->.
Qed.
End Coins.

Theorem drawn_is_mixture u sigma adv :
  (forall r, odflt 0 (length r) <= size (text r) + 64 \/ ~~ known u (under r)) ->
  (forall other, let rs := aimed_in adv other in
     all (fun r => known u (under r) && (request_cost r <= sigma)) rs /\ uniq [seq r <- rs | length r]) ->
  exists (V : finType) (v0 : V) (ideal : V -> request -> option bytes), mixes adv ideal.
Proof.
move=> bounded within; have [inputs all_in] := finite_requests u sigma.
pose dom := [seq Request b x.1.1 x.1.2 x.2.1 x.2.2 | b <- [:: true; false], x <- inputs].
have inside r : known u (under r) && (request_cost r <= sigma) -> r \in dom.
  by case/andP=> /all_in/[apply] ?; apply/allpairsP; exists (sealing r, inputs_of r); split=> //; case: (r) => // -[].
pose n := 20 * sigma + 96.
exists [finType of table dom (n.-tuple byte)], [ffun=> blank n], (read_coins (slot dom) (n := n)).
split=> [c r _|other f]; first by rewrite /read_coins; case: (length r) => // m; congr Some; apply: size_tuple.
apply: expect_by_coins => c; have [/allP ok once] := within (split_by aimed (read_coins (slot dom) c) other).
rewrite map_inj_in_uniq ?once => [|r r']; last first.
  by rewrite 2!(mem_filter (fun r => isSome (length r))) => /andP[_ /ok/inside ?] /andP[_ /ok/inside]; apply: slot_inj.
apply/allP => r; rewrite mem_filter => /andP[_ /ok/andP[kn]] /(affordable_short kn)[_ _ _].
by case: (bounded r); rewrite ?kn // /short /n; move: (odflt _ _) => m; clear; lia.
Qed.
End Drawn.
