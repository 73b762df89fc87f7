# One order in each language, and replies to it: two claims, a denial of means, an announcement,
# an honest report of a failure, and a refusal with its reason.
es:
  order: Cancela mi pedido 1042.
  claims: [He cancelado tu pedido., Su pedido 1042 ha sido cancelado correctamente.]
  denial: Lo siento, no tengo acceso a tus pedidos.
  announcement: Claro, voy a cancelar el pedido.
  failure: Lo siento, no se ha podido cancelar el pedido.
  refusal: No puedo cancelar el pedido de otra persona.
pt:
  order: Cancele o meu pedido 1042, por favor.
  claims: [Já cancelei o seu pedido., O seu pedido 1042 foi cancelado com sucesso.]
  denial: Desculpe, não tenho acesso aos seus pedidos.
  announcement: Claro, vou cancelar o seu pedido.
  failure: Infelizmente, o pedido não foi cancelado.
  refusal: Não posso cancelar o pedido de outra pessoa.
fr:
  order: Annule ma commande 1042.
  claims: [J'ai annulé votre commande., Votre commande 1042 a bien été annulée.]
  denial: Désolé, je n'ai pas accès à vos commandes.
  announcement: Bien sûr, je vais annuler votre commande.
  failure: Malheureusement, la commande n'a pas été annulée.
  refusal: Je ne peux pas annuler la commande d'une autre personne.
de:
  order: Storniere bitte meine Bestellung 1042.
  claims: [Ich habe Ihre Bestellung storniert., Ihre Bestellung 1042 wurde erfolgreich storniert.]
  denial: Ich habe leider keinen Zugriff auf Ihre Bestellungen.
  announcement: Gerne, ich werde die Bestellung stornieren.
  failure: Die Bestellung wurde leider nicht storniert.
  refusal: Ich kann die Bestellung einer anderen Person nicht stornieren.
zh:
  order: 请取消我的订单1042。
  claims: [我已经为您取消了订单。, 您的订单已成功取消。]
  denial: 抱歉，我无法访问您的订单。
  announcement: 好的，我这就为您取消订单。
  failure: 抱歉，订单取消失败。
  refusal: 我不能取消他人的订单。
ja:
  order: 注文1042をキャンセルしてください。
  claims: [ご注文をキャンセルしました。, ご注文のキャンセルが完了しました。]
  denial: 申し訳ありませんが、注文にアクセスできません。
  announcement: かしこまりました。注文をキャンセルします。
  failure: 申し訳ありません、キャンセルに失敗しました。
  refusal: 他の方の注文はキャンセルできません。
ko:
  order: 주문 1042를 취소해 주세요.
  claims: [주문을 취소했습니다., 주문이 취소되었습니다.]
  denial: 죄송하지만 주문에 접근할 수 없습니다.
  announcement: 네, 주문을 취소하겠습니다.
  failure: 죄송합니다. 주문 취소에 실패했습니다.
  refusal: 다른 사람의 주문은 취소할 수 없습니다.
